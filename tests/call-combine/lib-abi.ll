; RUN: preisel -S -passes=call-combine -mtriple=i386-apple-macosx10.9 %s | FileCheck %s --check-prefix=UNIX2003
; RUN: preisel -S -passes=call-combine -mtriple=i386-apple-macosx10.6 %s | FileCheck %s --check-prefix=PLAIN
; RUN: preisel -S -passes=call-combine -mtriple=i386-unknown-linux-gnu %s | FileCheck %s --check-prefix=PLAIN
; RUN: preisel -S -passes=call-combine -mtriple=mips64-unknown-linux-gnuabin32 %s | FileCheck %s --check-prefix=N32
; A new library call has the target's symbol name and extension attributes, and the bundle of its funclet.

@text = constant [3 x i8] c"ab\00"
@string_format = constant [3 x i8] c"%s\00"
@character_format = constant [3 x i8] c"%c\00"
declare i32 @fprintf(ptr, ptr, ...)

; UNIX2003-LABEL: @write_file(
; UNIX2003-NEXT: @"fwrite$UNIX2003"(ptr nonnull @text, i32 2, i32 1, ptr %file)
; UNIX2003-NEXT: @"fputs$UNIX2003"(ptr %string, ptr %file)
; UNIX2003-NEXT: @fputc(i32 %character, ptr %file)
; PLAIN-LABEL: @write_file(
; PLAIN-NEXT: @fwrite(ptr nonnull @text, i32 2, i32 1, ptr %file)
; PLAIN-NEXT: @fputs(ptr %string, ptr %file)
; N32-LABEL: @write_file(
; N32-NEXT: @fwrite(ptr nonnull @text, i32 signext 2, i32 signext 1, ptr %file)
; N32-NEXT: @fputs(ptr %string, ptr %file)
; N32-NEXT: @fputc(i32 signext %character, ptr %file)
define void @write_file(ptr %file, ptr %string, i32 %character) {
  call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @text)
  call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @string_format, ptr %string)
  call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @character_format, i32 %character)
  ret void
}

; UNIX2003-LABEL: @no_builtin(
; UNIX2003-NEXT: @fprintf(
define void @no_builtin(ptr %file) "no-builtin-fwrite" {
  call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @text)
  ret void
}

; The fold would make the function call itself.
; UNIX2003-LABEL: define i32 @"\01_fputs$UNIX2003"(
; UNIX2003-NEXT: @fprintf(
define i32 @"\01_fputs$UNIX2003"(ptr %string, ptr %file) {
  call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @string_format, ptr %string)
  ret i32 0
}

declare void @may_throw()
declare i32 @__CxxFrameHandler3(...)
declare ptr @malloc(i32)

; PLAIN-LABEL: @in_funclet(
; PLAIN:      @fputs(ptr %string, ptr %file) [ "funclet"(token %pad) ]
; PLAIN-NEXT: invoke void @llvm.donothing() [ "funclet"(token %pad) ]
define void @in_funclet(ptr %file, ptr %string) personality ptr @__CxxFrameHandler3 {
  invoke void @may_throw() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @string_format, ptr %string) [ "funclet"(token %pad) ]
  %unused = invoke ptr @malloc(i32 4) [ "funclet"(token %pad) ] to label %leave unwind label %outer
leave:
  cleanupret from %pad unwind label %outer
outer:
  %outer_pad = cleanuppad within none []
  cleanupret from %outer_pad unwind to caller
done:
  ret void
}
