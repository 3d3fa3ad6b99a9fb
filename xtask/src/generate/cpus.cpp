// Prints each CPU and feature that LLVM knows for a triple, with the features that it directly implies.
// No LLVM tool lists the implications, so this queries the library.
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/AArch64TargetParser.h"
#include <cstdio>

int main(int, char **argv) {
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargetMCs();
  llvm::Triple triple(argv[1]);
  std::string error;
  auto *info = llvm::TargetRegistry::lookupTarget(triple, error)->createMCSubtargetInfo(triple, "", "");
  auto print = [&](const char *kind, const char *name, const llvm::FeatureBitset &implied) {
    printf("%s %s", kind, name);
    for (auto &feature : info->getAllProcessorFeatures())
      if (implied.test(feature.Value))
        printf(" %s", feature.Key);
    printf("\n");
  };
  // A CPU's tuning features can enable further features.
  for (auto &cpu : info->getAllProcessorDescriptions()) {
    auto implied = cpu.Implies.getAsBitset() | cpu.TuneImplies.getAsBitset();
    print("cpu", cpu.Key, implied);
    for (auto &alias : llvm::AArch64::CpuAliases)
      if (triple.isAArch64() && alias.Name == cpu.Key)
        print("cpu", alias.AltName.data(), implied);
  }
  for (auto &feature : info->getAllProcessorFeatures())
    print("feature", feature.Key, feature.Implies.getAsBitset());
}
