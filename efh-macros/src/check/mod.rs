//! The third pass: everything that is well formed and still wrong.

mod ends;
mod finite;

use syn::{Data, DeriveInput, Expr, Lit};

pub use finite::Constraint;

use crate::errors::Errors;
use crate::model::{AnyBlock, Block, Model, Support};
use crate::parse::{self, Declaration, Size};
use crate::vector;

/// The most sizes that `new` takes.
pub const MOST_RUN_TIME_SIZES: usize = 8;

/// What `new` takes for a block.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    Count,
    /// Each column's number of categories.
    CountList,
}

pub fn argument(block: &parse::Block) -> Option<Argument> {
    match (vector::categories(block), &block.size) {
        (vector::Categories::Listed, _) if block.counts_components() => Some(Argument::Count),
        (vector::Categories::Listed, _) => Some(Argument::CountList),
        (_, Size::AtRunTime) => Some(Argument::Count),
        (_, Size::Fixed(_)) => None,
    }
}

/// Reports every mistake, and returns the constraints under which Z is finite.
pub fn all(
    target: &DeriveInput,
    declaration: &Declaration,
    model: &Model,
    errors: &mut Errors,
) -> Vec<Constraint> {
    if declaration.record.is_none() {
        target_is_a_bare_struct(target, errors);
    }
    sizes_are_positive(declaration, errors);
    run_time_sizes_are_few(declaration, errors);
    for block in model.visible.iter().chain(&model.hidden) {
        if let AnyBlock::Scalar(block) = block {
            formulas_are_given(block, errors);
        }
    }
    if !totals_are_visible_and_single(model, errors) {
        return Vec::new();
    }
    finite::constraints(model, declaration.improper, errors)
}

fn target_is_a_bare_struct(target: &DeriveInput, errors: &mut Errors) {
    let remedy = format!("write `struct {};`", target.ident);
    match &target.data {
        Data::Struct(data) if data.fields.is_empty() => {}
        Data::Struct(data) => {
            let record = "or remove `visible` and give each field a `#[unit(Family)]`";
            errors.add(
                &data.fields,
                format!("with `visible`, the struct only names the model: {remedy}, {record}"),
            );
        }
        Data::Enum(data) => {
            errors.add(data.enum_token, format!("a model is named by a struct, not an enum: {remedy}"))
        }
        Data::Union(data) => {
            errors.add(data.union_token, format!("a model is named by a struct, not a union: {remedy}"))
        }
    }
}

fn sizes_are_positive(declaration: &Declaration, errors: &mut Errors) {
    for block in declaration.blocks() {
        if let Size::Fixed(size) = &block.size
            && is_no_size(size)
        {
            errors.add(size, "a block needs at least one unit: write a whole number from 1 up, or the family without brackets to size it at run time");
        }
        if let vector::Categories::Each(count) = vector::categories(block)
            && is_no_size(count)
        {
            errors.add(count, match block.counts_components() {
                true => "a mixture needs at least one component: write a whole number from 1 up, or `Mixture` without brackets to size it at run time",
                false => "a column needs at least one category: write a whole number from 1 up, or no number to give each column's at run time",
            });
        }
    }
}

/// Only literals can be judged here. The emitted code has rustc judge the rest.
fn is_no_size(size: &Expr) -> bool {
    match size {
        Expr::Lit(literal) => {
            !matches!(&literal.lit, Lit::Int(whole) if whole.base10_parse::<usize>().is_ok_and(|size| size > 0))
        }
        Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Neg(_)),
        Expr::Infer(_) => true,
        _ => false,
    }
}

/// A model is conditional on at most one total, which the data gives.
fn totals_are_visible_and_single(model: &Model, errors: &mut Errors) -> bool {
    let mut are_right = true;
    for block in model.hidden.iter().filter_map(AnyBlock::with_total) {
        let cause =
            format!("`{}` is conditional on its row's total, which only data can give", block.family.name);
        errors.add(
            &block.tokens,
            format!("{cause}: make it visible, or write `Categorical(k)` for one choice among k"),
        );
        are_right = false;
    }
    for block in model.visible.iter().filter_map(AnyBlock::with_total).skip(1) {
        let cause = "a layer has at most one block that is conditional on its total, which multiplies the hidden biases";
        errors.add(
            &block.tokens,
            format!("{cause}: join the columns in one `{}`, or make these `Poisson`", block.family.name),
        );
        are_right = false;
    }
    are_right
}

fn run_time_sizes_are_few(declaration: &Declaration, errors: &mut Errors) {
    let mut at_run_time = declaration.blocks().filter(|block| argument(block).is_some());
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
