// The equivalent of src/bin/library.rs for the C API of LLVM: library build|many INPUT -o OUTPUT

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char TRIPLE[] = "x86_64-unknown-linux-gnu";

static LLVMModuleRef build(LLVMContextRef context, LLVMTargetMachineRef machine) {
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("built", context);
  LLVMSetTarget(module, TRIPLE);
  LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(machine));
  LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
  LLVMValueRef cell = LLVMAddGlobal(module, i32, "cell");
  LLVMSetInitializer(cell, LLVMConstNull(i32));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  for (int number = 0; number < 20000; number++) {
    char name[16];
    sprintf(name, "f%d", number);
    LLVMValueRef function = LLVMAddFunction(module, name, LLVMFunctionType(i32, NULL, 0, 0));
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, "entry"));
    LLVMValueRef value = LLVMBuildLoad2(builder, i32, cell, "");
    for (int step = 1; step <= 6; step++) {
      LLVMValueRef loaded = LLVMBuildLoad2(builder, i32, cell, "");
      LLVMValueRef scaled = LLVMBuildMul(builder, value, LLVMConstInt(i32, number + step + 1, 0), "");
      value = LLVMBuildAdd(builder, scaled, loaded, "");
      LLVMBuildStore(builder, value, cell);
    }
    LLVMBuildRet(builder, value);
  }
  return module;
}

static void lower(LLVMModuleRef module, LLVMTargetMachineRef machine, FILE *output) {
  LLVMVerifyModule(module, LLVMAbortProcessAction, NULL);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  if (LLVMRunPasses(module, "require<libcall-lowering-info>,function(atomic-expand)", machine, options))
    exit(1);
  LLVMDisposePassBuilderOptions(options);
  char *text = LLVMPrintModuleToString(module);
  fputs(text, output);
  LLVMDisposeMessage(text);
}

int main(int argc, char **argv) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMTargetRef target;
  char *error;
  FILE *output = argc == 5 ? fopen(argv[4], "w") : NULL;
  if (!output || LLVMGetTargetFromTriple(TRIPLE, &target, &error))
    return 1;
  LLVMTargetMachineRef machine =
      LLVMCreateTargetMachine(target, TRIPLE, "", "", LLVMCodeGenLevelNone, LLVMRelocDefault, LLVMCodeModelDefault);
  int builds = strcmp(argv[1], "build") == 0;
  for (int round = 0; round < (builds ? 1 : 300); round++) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module;
    LLVMMemoryBufferRef buffer;
    if (builds)
      module = build(context, machine);
    else if (LLVMCreateMemoryBufferWithContentsOfFile(argv[2], &buffer, &error) ||
             LLVMParseIRInContext(context, buffer, &module, &error))
      return 1;
    lower(module, machine, output);
    LLVMContextDispose(context);
  }
  return fclose(output);
}
