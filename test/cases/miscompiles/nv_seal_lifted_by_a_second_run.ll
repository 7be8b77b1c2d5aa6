; Must NOT fail to build when the plugin runs twice: the second run lifts the seal of a call that has been inlined since.
; PIPELINE: default<O3>,default<O3>
; GOAL: phantom=0
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@table = dso_local addrspace(4) externally_initialized constant [64 x i32] zeroinitializer, align 4
@llvm.compiler.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(4) @table to ptr)], section "llvm.metadata"

define dso_local noundef i32 @_Z4findPiib(ptr noundef captures(none) %0, i32 noundef %1, i1 noundef zeroext %2) local_unnamed_addr #0 {
  %4 = sext i32 %1 to i64
  br i1 %2, label %5, label %8

5:                                                ; preds = %3
  %6 = getelementptr inbounds i32, ptr %0, i64 %4
  %7 = atomicrmw add ptr %6, i32 1 monotonic, align 4
  br label %8

8:                                                ; preds = %3, %5
  %9 = getelementptr inbounds i32, ptr %0, i64 %4
  %10 = load i32, ptr %9, align 4
  ret i32 %10
}

define dso_local noundef i32 @_Z4nonePiib(ptr readnone captures(none) %0, i32 noundef returned %1, i1 zeroext %2) local_unnamed_addr #1 {
  ret i32 %1
}

define dso_local ptx_kernel void @k(ptr noundef writeonly captures(none) %0, i1 noundef zeroext %1, i32 noundef %2) local_unnamed_addr #2 {
  %4 = icmp eq i32 %2, 0
  %5 = select i1 %4, ptr @_Z4nonePiib, ptr @_Z4findPiib
  %6 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %7 = tail call noundef i32 %5(ptr noundef addrspacecast (ptr addrspace(4) @table to ptr), i32 noundef %6, i1 noundef zeroext %1) #4, !callees !0
  %8 = zext nneg i32 %6 to i64
  %9 = getelementptr inbounds nuw i32, ptr %0, i64 %8
  store i32 %7, ptr %9, align 4
  ret void
}

declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #3

attributes #0 = { mustprogress nofree norecurse nounwind willreturn memory(argmem: readwrite) "target-cpu"="sm_90" "target-features"="+ptx80,+sm_90" }
attributes #1 = { mustprogress nofree norecurse nosync nounwind willreturn memory(none) "target-cpu"="sm_90" "target-features"="+ptx80,+sm_90" }
attributes #2 = { convergent mustprogress noinline norecurse nounwind "target-cpu"="sm_90" "target-features"="+ptx80,+sm_90" "uniform-work-group-size"="true" }
attributes #3 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { convergent nounwind }

!0 = !{ptr @_Z4findPiib, ptr @_Z4nonePiib}
