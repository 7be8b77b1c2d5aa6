; Must NOT merge a store with those of the other paths when its own path then reads what may be the same word.
; CHECK-LABEL: @classify(
; CHECK: store i32 3,
; CHECK: load i32
target triple = "nvptx64-nvidia-cuda"
define i32 @classify(ptr %p, ptr %q, i32 %which) {
entry:
  switch i32 %which, label %end [ i32 0, label %first  i32 1, label %second  i32 2, label %third ]
first:
  store i32 1, ptr %p
  br label %end
second:
  store i32 2, ptr %p
  br label %end
third:
  store i32 3, ptr %p
  %seen = load i32, ptr %q
  br label %end
end:
  %r = phi i32 [ 9, %entry ], [ 0, %first ], [ 1, %second ], [ %seen, %third ]
  ret i32 %r
}
