//! One block's implementation of `VectorFamily`: scalar formulas around the runtime's primitives.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::code::{Body, Lanes, number};
use super::names::HAT;
use super::{Equation, docs, equations, structure};
use crate::algebra::{Id, Node, Number};
use crate::vector::{Input, Vector, VectorBlock};

pub fn implementation(block: &VectorBlock, name: &Ident) -> TokenStream {
    let family = &block.family;
    let summary = docs([format!("One {} unit: {}.", block.side.pick("visible", "hidden"), family.name)]);
    let structure = structure::vector_family(block);
    let [x, eta] = [Vector::Value, Vector::Parameter].map(|vector| block.identifier(vector));
    let reduction = format_ident!("{}", family.reduction.name);

    let log_base = family.log_base.map(|log_base| {
        let Code { reductions, value, .. } = block.code(log_base);
        let left = format!("ln {}({})", block.side.pick("r", "s"), block.side.variable());
        documented(
            (left, block.notation(log_base)),
            quote!(fn log_base(#x: &[f64]) -> f64 { #reductions #value }),
        )
    });
    let Code { total, reductions, value } = block.code(family.log_partition);
    let log_partition = documented(
        block.log_partition_equation(),
        quote!(fn log_partition<T: Float>([#eta]: [&[T]; 1], #total: f64) -> f64 { #reductions #value }),
    );
    let Code { total, value: slope, .. } = block.code(family.slope);
    let mean = documented(
        block.mean_equation(),
        quote! {
            fn mean<T: Float>([#eta]: [&[T]; 1], #total: f64, [mean]: [&mut [T]; 1]) {
                #reduction::gradient(#eta, #slope, mean);
            }
        },
    );
    let covariance = documented(
        block.covariance_equation(),
        quote! {
            fn covariance([#eta]: [&[f64]; 1], #total: f64, covariance: &mut [f64]) {
                #reduction::hessian(#eta, #slope, covariance);
            }
        },
    );
    let draw = draw(block);
    let from_moments =
        entrywise(block, "from_moments", [Vector::Moment, Vector::Parameter], family.from_moments);
    let terms = entrywise(block, "terms", [Vector::Parameter, Vector::Term], family.term.1);
    let from_terms = entrywise(block, "from_terms", [Vector::Term, Vector::Parameter], family.from_terms);
    quote! {
        #summary
        pub struct #name;

        impl VectorFamily<1> for #name {
            const FAMILY: Family = #structure;
            #log_base #log_partition #mean #covariance #draw #from_moments #terms #from_terms
        }
    }
}

fn draw(block: &VectorBlock) -> TokenStream {
    let (draw, numbers) = &block.family.sample;
    let [module, name] = [draw.module, draw.name].map(|name| format_ident!("{name}"));
    let total = total_pattern(numbers.iter().any(|&number| block.uses_total(number)));
    let numbers = numbers.iter().map(|&number| block.code(number).value);
    let [x, eta] = [Vector::Value, Vector::Parameter].map(|vector| block.identifier(vector));
    documented(
        block.sample_equation(),
        quote! {
            fn draw<T: Float>([#eta]: [&[T]; 1], #total: f64, stream: &mut Stream, #x: &mut [T]) {
                #module::#name(#eta, #(#numbers,)* stream, #x);
            }
        },
    )
}

/// A method that fills one vector from another, entry by entry.
fn entrywise(block: &VectorBlock, name: &str, [from, to]: [Vector; 2], formula: Id) -> TokenStream {
    let (name, Code { reductions, value, .. }) = (format_ident!("{name}"), block.code(formula));
    let (source, target) = (block.identifier(from), block.identifier(to));
    documented(
        (block.symbol(to), block.notation(formula)),
        quote! {
            fn #name([#source]: [&[f64]; 1], [#target]: [&mut [f64]; 1]) {
                #reductions
                for (#target, &#source) in #target.iter_mut().zip(#source) {
                    *#target = #value;
                }
            }
        },
    )
}

fn documented(formula: Equation, function: TokenStream) -> TokenStream {
    let docs = docs(equations([formula]));
    quote!(#docs #[inline] #function)
}

fn total_pattern(is_used: bool) -> TokenStream {
    if is_used { quote!(total) } else { quote!(_total) }
}

/// A formula as Rust.
struct Code {
    /// The pattern of the argument `total`.
    total: TokenStream,
    /// A `let` for each reduction.
    reductions: TokenStream,
    value: TokenStream,
}

impl VectorBlock {
    fn uses_total(&self, formula: Id) -> bool {
        self.family.formulas.inputs(formula).iter().any(|input| input.1 == Input::Total)
    }

    fn code(&self, formula: Id) -> Code {
        let (formulas, total) = (&self.family.formulas, total_pattern(self.uses_total(formula)));
        let inputs = formulas.inputs(formula);
        let call = |input| match input {
            Input::Reduced(reduction, vector) => {
                let (module, vector) = (format_ident!("{}", reduction.name), self.identifier(vector));
                Some(quote!(#module::value(#vector)))
            }
            _ => None,
        };
        if let Some(value) = formulas.graph().constant_value(formula) {
            return Code { total, reductions: quote!(), value: number(value) };
        }
        if let Node::Symbol(symbol) = formulas.graph()[formula]
            && let Some(value) = call(formulas.input(symbol))
        {
            return Code { total, reductions: quote!(), value };
        }
        let identifier = |symbol| match formulas.input(symbol) {
            Input::Total => "total".into(),
            Input::Entry(vector) => self.identifier(vector).to_string(),
            Input::Reduced(reduction, vector) => format!("{}_{}", reduction.name, self.identifier(vector)),
        };
        let symbols: Vec<_> = inputs.iter().map(|input| input.0).collect();
        let Body { inputs: names, lets, outputs, .. } =
            Body::in_graph(formulas.graph(), &[], identifier, Lanes::F64, &symbols, &[formula]);
        let reductions = names
            .iter()
            .zip(inputs)
            .filter_map(|(name, input)| call(input.1).map(|call| quote!(let #name = #call;)));
        let value = if lets.is_empty() { quote!(#(#outputs)*) } else { quote!({ #lets #(#outputs)* }) };
        Code { total, reductions: reductions.collect(), value }
    }

    fn identifier(&self, vector: Vector) -> Ident {
        let name = match vector {
            Vector::Value => self.side.variable(),
            Vector::Parameter => self.side.pick("theta", "lambda"),
            Vector::Moment => "mean",
            Vector::Term => &self.family.term.0,
        };
        format_ident!("{name}")
    }

    /// A vector in print.
    pub(super) fn symbol(&self, vector: Vector) -> String {
        match vector {
            Vector::Value => self.side.variable().into(),
            Vector::Parameter => format!("{}{HAT}", self.side.pick('θ', 'λ')),
            Vector::Moment => format!("E[{}]", self.side.variable()),
            Vector::Term => self.family.term.0.clone(),
        }
    }

    fn notation(&self, formula: Id) -> String {
        self.notation_with(formula, |vector| self.symbol(vector))
    }

    pub(super) fn notation_with(&self, formula: Id, symbol: impl Fn(Vector) -> String) -> String {
        let formulas = &self.family.formulas;
        formulas.graph().notation(formula, |input| match formulas.input(input) {
            Input::Total => "D".into(),
            Input::Entry(vector) => symbol(vector),
            Input::Reduced(reduction, vector) => reduction.notation.replace('#', &symbol(vector)),
        })
    }

    pub(super) fn log_partition_equation(&self) -> Equation {
        let left = format!("{}({})", self.side.pick("A", "B"), self.symbol(Vector::Parameter));
        (left, self.notation(self.family.log_partition))
    }

    pub(super) fn mean_equation(&self) -> Equation {
        self.derivative_equation("E", "′", 0)
    }

    fn covariance_equation(&self) -> Equation {
        self.derivative_equation("Cov", "″", 1)
    }

    fn derivative_equation(&self, moment: &str, primes: &str, order: usize) -> Equation {
        let (family, side, eta) = (&self.family, self.side, self.symbol(Vector::Parameter));
        let derivatives = family.reduction.derivatives.expect("a log-partition's reduction has derivatives");
        let is_one = family.formulas.graph().as_number(family.slope) == Some(Number::ONE);
        let slope = if is_one { String::new() } else { self.notation(family.slope) + " " };
        (
            format!("{moment}[{} | {}]", side.variable(), side.pick("h", "x")),
            format!(
                "{}{primes}({eta}) = {slope}{}",
                side.pick("A", "B"),
                derivatives[order].replace('#', &eta)
            ),
        )
    }

    pub(super) fn sample_equation(&self) -> Equation {
        let (draw, numbers) = &self.family.sample;
        let numbers: Vec<String> = numbers.iter().map(|&number| self.notation(number)).collect();
        let text =
            draw.notation.replace('#', &self.symbol(Vector::Parameter)).replace('$', &numbers.join(", "));
        (format!("a draw of {}", self.side.variable()), text)
    }
}
