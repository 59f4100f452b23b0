//! The third pass: everything that is well formed and still wrong.

mod finite;

use syn::{Data, DeriveInput, Expr, Lit};

pub use finite::Constraint;

use crate::errors::Errors;
use crate::model::{Block, Model, Support};
use crate::parse::{Declaration, Size};

/// The most sizes that `new` takes.
pub const MOST_RUN_TIME_SIZES: usize = 8;

/// Reports every mistake, and returns the constraints under which Z is finite.
pub fn all(
    target: &DeriveInput,
    declaration: &Declaration,
    model: &Model,
    errors: &mut Errors,
) -> Vec<Constraint> {
    target_is_a_bare_struct(target, errors);
    sizes_are_positive(declaration, errors);
    run_time_sizes_are_few(declaration, errors);
    model.visible.iter().chain(&model.hidden).for_each(|block| formulas_are_given(block, errors));
    finite::constraints(model, errors)
}

fn target_is_a_bare_struct(target: &DeriveInput, errors: &mut Errors) {
    let remedy = format!("write `struct {};`", target.ident);
    match &target.data {
        Data::Struct(data) if data.fields.is_empty() => {}
        Data::Struct(data) => errors
            .add(&data.fields, format!("the struct only names the model, so it has no fields: {remedy}")),
        Data::Enum(data) => {
            errors.add(data.enum_token, format!("a model is named by a struct, not an enum: {remedy}"))
        }
        Data::Union(data) => {
            errors.add(data.union_token, format!("a model is named by a struct, not a union: {remedy}"))
        }
    }
}

/// Only literals can be judged here. The emitted code has rustc judge the rest.
fn sizes_are_positive(declaration: &Declaration, errors: &mut Errors) {
    for block in declaration.blocks() {
        let Size::Fixed(size) = &block.size else { continue };
        let is_wrong = match &**size {
            Expr::Lit(literal) => {
                !matches!(&literal.lit, Lit::Int(whole) if whole.base10_parse::<usize>().is_ok_and(|size| size > 0))
            }
            Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Neg(_)),
            Expr::Infer(_) => true,
            _ => false,
        };
        if is_wrong {
            errors.add(size, "a block needs at least one unit: write a whole number from 1 up, or the family without brackets to size it at run time");
        }
    }
}

fn run_time_sizes_are_few(declaration: &Declaration, errors: &mut Errors) {
    let mut at_run_time = declaration.blocks().filter(|block| matches!(block.size, Size::AtRunTime));
    if let Some(block) = at_run_time.nth(MOST_RUN_TIME_SIZES) {
        let message =
            format!("`new` takes at most {MOST_RUN_TIME_SIZES} sizes: fix this one, as in `[Bernoulli; 16]`");
        errors.add(block.family.as_ref().map(|family| &family.tokens), message);
    }
}

pub fn formulas_are_given(Block { tokens, family }: &Block, errors: &mut Errors) {
    for (part, formula) in [("log_partition", family.log_partition), ("sample", family.sample)] {
        if formula.is_none() && family.support.values().is_none() {
            let reason =
                format!("it is derived only over a support of at most {} values", Support::MOST_VALUES);
            errors.add(tokens, format!("`{}` must declare `{part}`: {reason}", family.name));
        }
    }
}
