; RUN: awk -v mixed=1 -f %S/Inputs/crowded.awk | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s -DADDRESS='ptr %'
; RUN: awk -v mixed=0 -f %S/Inputs/crowded.awk | %opt %nvptx -passes=spacefold-propagate -S | FileCheck %s -DADDRESS='ptr addrspace(5) %'
; An object with many writes forgets where they were, but not what they wrote.

; CHECK: store i32 1, [[ADDRESS]]
; CHECK: store i32 2, [[ADDRESS]]
