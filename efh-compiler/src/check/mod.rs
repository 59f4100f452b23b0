//! The third pass: everything that is well formed and still wrong.

mod ends;

use efh_theory::finite;
use syn::{Data, DeriveInput, Expr, Lit};

pub use efh_theory::finite::Constraint;
pub use ends::{tail, vector_tail};

use crate::errors::Errors;
use crate::model::{AnyBlock, Block, Model, Side, Support};
use crate::parse::{self, Declaration, Size, blocks};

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
    match (blocks::categories(block), &block.size) {
        (blocks::Categories::Listed, _) if block.counts_components() => Some(Argument::Count),
        (blocks::Categories::Listed, _) => Some(Argument::CountList),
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
    let layers = Side::BOTH.map(|side| ends::ends(model, side));
    finite::constraints(&layers, declaration.improper).unwrap_or_else(|objections| {
        for objection in objections {
            errors
                .add(objection.side.pick(&model.visible, &model.hidden)[objection.block].tokens(), objection);
        }
        Vec::new()
    })
}

/// The mistakes of a family that is compiled outside any model.
pub fn alone(written: &parse::FamilyUse, block: &AnyBlock, errors: &mut Errors) {
    match (block, written.constants.first()) {
        (AnyBlock::Scalar(block), _) => formulas_are_given(block, errors),
        (AnyBlock::Vector(_), Some(count)) => errors.add(count, "the number of categories is the block's size: remove it here, and give the assembly each column's"),
        (AnyBlock::Vector(_), None) => {}
    }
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
        if let blocks::Categories::Each(count) = blocks::categories(block)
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
