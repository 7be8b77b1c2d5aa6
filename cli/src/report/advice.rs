//! What the user could change, for each name that the plugin gives a remark that the report shows.

pub fn for_cause(name: &str) -> Option<&'static str> {
    Some(match name {
        "MixedSpaces" => {
            "Keep each pointer to one kind of memory. Branch around the access instead of choosing the pointer, or \
             give shared and global data separate variables and fields."
        }
        "AddressEscapes" => {
            "Do not store the address of shared or stack data where other pointers are kept. Pass it as an argument, \
             or store an index in its place."
        }
        "UnknownCode" => {
            "Let the compiler see the callee: define it in this file or a header, or build with -fgpu-rdc \
             -foffload-lto and add `spacefold flags --link` to the link."
        }
        "UnknownCaller" => {
            "Make the function static and call it directly. If no other file calls this one's device functions, give \
             the option closed-world."
        }
        "NoLaunchContract" => {
            "Drop the option no-launch-contract, unless the kernel is given addresses of shared or stack memory from \
             outside its launch."
        }
        "KernelParameter" => {
            "Inline the function that takes the parameter's address, pass it the fields by value, or keep the data in \
             __constant__ memory."
        }
        "Volatile" => "Use an atomic or a fence in place of volatile. On AMDGPU, the option volatile moves these too.",
        "Unsupported" => {
            "Keep the data in memory that has this operation, or use a plain access if no other thread needs it."
        }
        "Registers" => {
            "The price in registers is an estimate, so run `spacefold tune` to let the back end judge. Or give the kernel \
             __launch_bounds__ for the blocks that it is launched with."
        }
        "WholeRecord" => {
            "A record's fields now hold registers from its first use on, which may be why the kernel loses. Run \
             `spacefold tune`, which can hold this back, or copy only the fields that a branch uses, in that branch."
        }
        "GuardedFence" => {
            "The guard is needed once the plugin has changed the function, and may be why the kernel loses. Use a value \
             before the fence or load it after, or run `spacefold tune`, which can leave the kernel as stock."
        }
        "StaysOnStack" => {
            "Run `spacefold tune`, which allows more registers and code for an object and keeps what proves better. The \
             object's other entry says what to change in the source."
        }
        "OneVersion" => {
            "Choose between the two memories by a kernel parameter, or put the loop in a function and call it once for \
             each."
        }
        "HeldBack" => {
            "`spacefold tune` found that naming these spaces costs occupancy or spills. Give the kernel \
             __launch_bounds__, and tune it again."
        }
        "BeforeLink" => "Load the plugin in the device link too: see `spacefold flags --link` and docs/usage.md.",
        "Budget" | "OverBudget" => {
            "Raise max-clones, max-growth, max-targets or max-offsets, as in --options max-growth=100, or split the file."
        }
        "KeptCopy" => {
            "Read the original through a const reference. Keep the fields that change in variables of their own, and do \
             not store or compare the copy's address."
        }
        "TooManyAccesses" | "TooManyOverlaps" | "TooManyPaths" => {
            "Split the object or the function. The option max-offsets raises how many offsets are told apart."
        }
        "TableStays" => "Only index the table and read it, or fill a local array with the addresses in the kernel.",
        "RunTimeIndex" => {
            "Registers cannot be indexed. Loop over every element and choose with a comparison, pack small elements into \
             one integer, or keep the array in shared memory."
        }
        "IndexedCopy" => "Index the original in place of a copy, and keep what changes in variables of its own.",
        "LoopNotUnrolled" => {
            "Give the loop a constant bound and #pragma unroll, and test the real bound inside it. The array can then \
             live in registers, if there are enough."
        }
        "PrintfBuffer" => "printf takes its arguments in memory. Leave the call out of a release build, or accept it.",
        "PassedToCall" => "Mark the callee __forceinline__, or pass and return the values themselves.",
        "StackEscapes" => {
            "Keep the object's address out of memory and of calls to code in other files, or pass a copy of the field."
        }
        "VolatileObject" => "No other thread can see a local variable, so drop the volatile or the atomic.",
        "NotSplit" => "Choose among values and not among addresses, and copy with a constant length.",
        "DynamicStack" => "Give the array a constant size, or use dynamic shared memory.",
        "Spills" => {
            "Keep fewer values alive at once, or allow more registers with a smaller __launch_bounds__. If the plugin \
             added the spills, run `spacefold tune`."
        }
        "CallFrames" => {
            "Inline the functions that are called, and do not change a parameter that is passed by value or take its \
             address."
        }
        "InlineAssembly" => "Name the space in the instruction, as in atom.shared or global_load, or use the builtin.",
        "Intrinsic" => "Give it a pointer that is plainly to a __shared__ array or comes from a kernel's argument.",
        "LeftAlone" => {
            "Compile the function with -O1 or above, and without spacefold-off or a decision for stock code."
        }
        "StaleDecision" => "Run `spacefold tune` again.",
        "UnknownVersion" => "Compile for a code object version that this LLVM knows, such as -mcode-object-version=5.",
        "HiddenArgumentKept" => {
            "Where the kernel does not need it, remove the printf, malloc or assert that reads it, or define the unknown \
             callee in this file."
        }
        "Unexplained" => "Look for a large copy or an atomic that the back end expands.",
        _ => return None,
    })
}
