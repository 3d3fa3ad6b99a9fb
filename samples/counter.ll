; ModuleID = 'counter.c'
source_filename = "counter.c"
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "armv7-unknown-linux-gnueabihf"

@hits = internal global i32 0, align 4
@total = internal global float 0.000000e+00, align 4

; Function Attrs: mustprogress nofree noinline norecurse nounwind willreturn memory(readwrite, argmem: none, inaccessiblemem: none, target_mem0: none, target_mem1: none)
define dso_local i32 @count() local_unnamed_addr #0 !dbg !12 {
entry:
  %0 = atomicrmw add ptr @hits, i32 1 seq_cst, align 4, !dbg !15
  %1 = add i32 %0, 1, !dbg !16
  ret i32 %1, !dbg !17
}

; Function Attrs: mustprogress nofree norecurse nounwind willreturn memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none)
define dso_local void @record(float noundef %weight) local_unnamed_addr #1 !dbg !18 {
entry:
  %call = tail call i32 @count(), !dbg !19
  %cmp = icmp slt i32 %call, 1000, !dbg !20
  br i1 %cmp, label %if.then, label %if.end, !dbg !21

if.then:                                          ; preds = %entry
  %0 = atomicrmw fadd ptr @total, float %weight monotonic, align 4, !dbg !22
  br label %if.end, !dbg !23

if.end:                                           ; preds = %if.then, %entry
  ret void, !dbg !24
}

attributes #0 = { mustprogress nofree noinline norecurse nounwind willreturn memory(readwrite, argmem: none, inaccessiblemem: none, target_mem0: none, target_mem1: none) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="generic" "target-features"="+armv7-a,+dsp,+fp64,+read-tp-tpidruro,+vfp2,+vfp2sp,+vfp3d16,+vfp3d16sp,-aes,-d32,-fp-armv8,-fp-armv8d16,-fp-armv8d16sp,-fp-armv8sp,-fp16,-fp16fml,-fullfp16,-neon,-sha2,-thumb-mode,-vfp3,-vfp3sp,-vfp4,-vfp4d16,-vfp4d16sp,-vfp4sp" }
attributes #1 = { mustprogress nofree norecurse nounwind willreturn memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="generic" "target-features"="+armv7-a,+dsp,+fp64,+read-tp-tpidruro,+vfp2,+vfp2sp,+vfp3d16,+vfp3d16sp,-aes,-d32,-fp-armv8,-fp-armv8d16,-fp-armv8d16sp,-fp-armv8sp,-fp16,-fp16fml,-fullfp16,-neon,-sha2,-thumb-mode,-vfp3,-vfp3sp,-vfp4,-vfp4d16,-vfp4d16sp,-vfp4sp" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "counter.c", directory: ".", checksumkind: CSK_MD5, checksum: "f7bf7c33946d77481c889611112a79cf")
!2 = !{i32 7, !"Dwarf Version", i32 5}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = !{i32 1, !"min_enum_size", i32 4}
!6 = !{i32 8, !"PIC Level", i32 2}
!7 = !{i32 7, !"PIE Level", i32 2}
!8 = !{!9, !9, i64 0}
!9 = !{!"int", !10, i64 0}
!10 = !{!"omnipotent char", !11, i64 0}
!11 = !{!"Simple C/C++ TBAA"}
!12 = distinct !DISubprogram(name: "count", scope: !1, file: !1, line: 8, type: !13, scopeLine: 8, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{}
!15 = !DILocation(line: 9, column: 12, scope: !12)
!16 = !DILocation(line: 9, column: 12, scope: !12, atomGroup: 1, atomRank: 2)
!17 = !DILocation(line: 9, column: 5, scope: !12, atomGroup: 1, atomRank: 1)
!18 = distinct !DISubprogram(name: "record", scope: !1, file: !1, line: 12, type: !13, scopeLine: 12, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!19 = !DILocation(line: 13, column: 9, scope: !18)
!20 = !DILocation(line: 13, column: 17, scope: !18, atomGroup: 1, atomRank: 2)
!21 = !DILocation(line: 13, column: 17, scope: !18, atomGroup: 1, atomRank: 1)
!22 = !DILocation(line: 14, column: 9, scope: !18, atomGroup: 2, atomRank: 2)
!23 = !DILocation(line: 14, column: 9, scope: !18)
!24 = !DILocation(line: 15, column: 1, scope: !18, atomGroup: 3, atomRank: 1)
