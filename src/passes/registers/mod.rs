//! `spacefold-registers`: removes what keeps SROA from splitting a stack object, where the kernel can afford that.
//!
//! ```text
//! %p = getelementptr float, ptr %colour, i32 %i    =>    %0 = icmp eq i32 %i, 1
//! %v = load float, ptr %p                                %v = select i1 %0, float %green, float %red
//! ```
//!
//! A [survey] finds the [steps] that an object needs. They are made in a *trial*, a copy of the function, with LLVM's
//! inliner, unroller and SROA between them. The trial takes the function's place only if the stack did shrink as
//! promised and the cost model accepts its registers. Otherwise the function has not been touched.
//!
//! # Why it is sound
//!
//! Each step keeps the IR's meaning. The [access analysis](crate::analysis::AccessAnalysis) lists all accesses of an
//! object whose address neither escapes nor is looked at, and an access outside its object is undefined. A value in a
//! register shows LLVM more than one in memory. So what goes to the stack is [hidden](guards), and no object goes if
//! that would [expose a read](crate::analysis::Exposure) or make its address uniform, or where a new constant could
//! [fold](folds) what keeps the program right. Loads that could now sink are [held](held_loads).

mod folds;
mod guards;
mod indices;
mod reason;
mod slices;
mod steps;
mod survey;

use super::{fences, held_loads};
use crate::Set;
use crate::analysis::can_copy;
use crate::cost::growth::Growth;
use crate::cost::{Bid, Model, Rewrite, Stance};
use crate::gpu::{self, Target};
use crate::host::{Change, Context, FunctionPipeline, ModulePipeline, Parser, Run, Stage};
use crate::ir::{Call, Function, Inst, Opcode};
use crate::rewrite::seal;
use reason::Reason;
use steps::Trial;
use survey::{Means, survey};

/// The most times that one trial is surveyed, edited and cleaned up.
const MOST_ROUNDS: usize = 8;

const CLEAN_UP: &str = "sroa<modify-cfg>,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,sroa<modify-cfg>";

pub fn build(parser: &Parser) -> Result<Run, String> {
    let (inliner, clean_up) = (parser.module_pipeline("always-inline")?, parser.function_pipeline(CLEAN_UP)?);
    let unroller = parser.function_pipeline(&format!("loop(loop-unroll-full),{CLEAN_UP}"))?;
    Ok(Run::Stage(Box::new(move |stage| run(stage, &inliner, &unroller, &clean_up))))
}

fn run(stage: &Stage, inliner: &ModulePipeline, unroller: &FunctionPipeline, clean_up: &FunctionPipeline) {
    let (mut waiting, mut growth) = (stage.step(candidates), Growth::for_the_stack());
    stage.step(|context| waiting.iter().for_each(|&function| seal::renew_for_objects(context, function)));
    stage.skip_clean_up();
    for means in [Means::All, Means::Cheap] {
        let mut trials: Vec<Trial> =
            stage.step(|context| waiting.iter().filter_map(|&it| start(context, it, means)).collect());
        for _ in 0..MOST_ROUNDS {
            if trials.iter().all(|trial| trial.is_done) {
                break;
            }
            let inlined = |trials: &[Trial]| trials.iter().map(|trial| trial.inlined.len()).sum::<usize>();
            let (before, mut adds_code) = (inlined(&trials), false);
            for trial in trials.iter_mut().filter(|trial| !trial.is_done) {
                adds_code |= stage.step(|context| steps::take_next(context, trial, means, &mut growth));
            }
            if inlined(&trials) > before {
                let own: Set<Inst> = trials.iter().flat_map(|trial| guards::typed_accesses(trial.copy)).collect();
                stage.run(inliner);
                for trial in trials.iter_mut().filter(|trial| !trial.is_done && !trial.inlined.is_empty()) {
                    guards::typed_accesses(trial.copy).filter(|it| !own.contains(it)).for_each(guards::forget_its_type);
                    stage.step(|context| trial.hide(context));
                }
            }
            stage.clean_up(if adds_code { unroller } else { clean_up });
        }
        waiting = stage.step(|context| finish(context, trials));
    }
}

/// Before a link, its inliner may yet free the objects. The inliner may erase a function that is always inlined.
fn candidates(context: &Context) -> Vec<Function> {
    let is_on = gpu::of(context.module).exists() && !context.options.before_link;
    let suits = |it: &Function| !it.has("alwaysinline") && Stance::of(*it, Rewrite::Stack) != Stance::Hold;
    context
        .editable()
        .filter(|it| is_on && it.instructions().any(|inst| inst.is(Opcode::Alloca)))
        .filter(suits)
        .collect()
}

fn start(context: &Context, original: Function, means: Means) -> Option<Trial> {
    let found = survey(context, original, means);
    if means == Means::All {
        found.kept.iter().for_each(|&(at, size, reason)| reason.report(context, at, size));
    }
    (!found.objects.is_empty() && can_copy(original) && context.permits("SplitObjects", original)).then_some(())?;
    let copy = original.duplicate();
    copy.make_local();
    let target = Target::of(context, copy);
    guards::mark_scalar_reads(&target);
    held_loads::mark_free(&target);
    let mut trial = Trial {
        original,
        copy,
        objects: found.objects,
        inlined: Vec::new(),
        is_done: false,
        is_over_budget: false,
        shows_too_much: false,
    };
    trial.hide(context);
    context.changed(copy, Change::ControlFlow);
    Some(trial)
}

fn stack_bytes(function: Function) -> u64 {
    let (layout, objects) = (function.module().layout(), function.instructions().filter(|it| it.is(Opcode::Alloca)));
    objects.map(|object| layout.alloca_size(object).unwrap_or(1)).fold(0, u64::saturating_add)
}

/// Ends the trials, and returns the functions that may fare better with less.
fn finish(context: &Context, trials: Vec<Trial>) -> Vec<Function> {
    let (mut model, mut again, mut accepted) = (Model::new(context), Vec::new(), Vec::new());
    for trial in &trials {
        let objects = &trial.objects;
        let verdict = judge(context, trial, objects.iter().map(|object| object.saved).sum(), &mut model);
        let is_final = verdict.is_ok() || objects.iter().all(|it| it.is_cheap) || !objects.iter().any(|it| it.is_cheap);
        again.extend((!is_final).then_some(trial.original));
        accepted.push(verdict.is_ok());
        for object in objects.iter().filter(|object| is_final || !object.is_cheap) {
            match verdict {
                Ok(()) => {
                    context.applied("SplitObject", object.at, || format!("{} bytes leave the stack", object.saved))
                }
                Err(reason) => reason.report(context, object.at, object.saved),
            }
        }
    }
    let mut inlined = Vec::new();
    for (trial, is_accepted) in trials.into_iter().zip(accepted) {
        if is_accepted {
            trial.original.swap_bodies(trial.copy);
            context.changed(trial.original, Change::ControlFlow);
            held_loads::hold(context, trial.original);
            fences::run(context, trial.original);
            inlined.extend(trial.inlined);
        }
        context.erase_function(trial.copy);
    }
    // Another file may count on a template's instance.
    inlined.iter().for_each(|callee| callee.keep_symbol());
    for callee in inlined.into_iter().filter(|it| it.is_local() && !it.is_erased() && !it.is_used()) {
        again.retain(|&function| function != callee);
        context.erase_function(callee);
    }
    again
}

fn judge(context: &Context, trial: &Trial, promised: u64, model: &mut Model) -> Result<(), Reason> {
    let left = stack_bytes(trial.copy);
    if trial.shows_too_much {
        return Err(Reason::ShowsTooMuch);
    } else if trial.is_over_budget {
        return Err(Reason::Budget);
    } else if left.saturating_add(promised) > stack_bytes(trial.original) || steps::has_marks(context, trial.copy) {
        return Err(Reason::NotSplit);
    } else if guards::has_new_scalar_reads(&Target::of(context, trial.copy)) {
        return Err(Reason::Exposes);
    }
    if !trial.inlined.is_empty() {
        model.afford_to_inline(trial.original, trial.copy).map_err(Reason::Registers)?;
    }
    let mut callees = trial.copy.calls().filter_map(Call::callee).filter(|it| !it.is_declaration());
    let sheds_stack =
        left == 0 && gpu::of(context.module).is_kernel(trial.original) && callees.all(|it| stack_bytes(it) == 0);
    let extra = model.registers(trial.copy).saturating_sub(model.registers(trial.original));
    model.afford(trial.original, Bid { rewrite: Rewrite::Stack, extra, sheds_stack }).map_err(Reason::Registers)
}
