; Integers wider than 64 bits keep their sign.
; RUN: preisel -S %s | FileCheck %s

; CHECK: @negative = global i128 -99248043780610470574977376664497001938{{$}}
@negative = global i128 -99248043780610470574977376664497001938
; CHECK: @least = global i128 -170141183460469231731687303715884105728{{$}}
@least = global i128 170141183460469231731687303715884105728
; CHECK: @very.wide = global [3 x i300] [i300 -1, i300 1, i300 -18446744073709551617]{{$}}
@very.wide = global [3 x i300] [i300 -1, i300 1, i300 -18446744073709551617]
; CHECK: @positive = global i65 18446744073709551615{{$}}
@positive = global i65 18446744073709551615
