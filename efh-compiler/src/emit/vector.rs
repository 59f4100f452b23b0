//! One block's implementation of `VectorFamily`: scalar formulas around the runtime's primitives.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::code::{Body, Lanes, number};
use super::{Equation, docs, equations, structure};
use crate::algebra::{Id, Node};
use crate::model::vector::{
    Call, Derivatives, Input, Kind, Link, Reduced, Vector, VectorBlock, VectorFormula,
};
use crate::parse::mentions;

pub fn implementation(block: &VectorBlock, name: &Ident) -> TokenStream {
    let family = &block.family;
    let summary = docs([format!("One {} unit: {}.", block.side.pick("visible", "hidden"), family.name)]);
    let (structure, k) = (structure::vector_family(block), Function::new(block).count);
    let methods = [
        family.log_base.map(|log_base| Function::new(block).log_base(log_base)).unwrap_or_default(),
        Function::new(block).log_partition(),
        Function::new(block).mean(),
        Function::new(block).covariance(),
        Function::new(block).draw(),
        Function::new(block).conversion(
            "from_moments",
            Kind::Moment,
            family.from_moments.0,
            &family.from_moments.1,
        ),
        Function::new(block).conversion("terms", Kind::Parameter, Kind::Term, &family.terms),
        Function::new(block).conversion("from_terms", Kind::Term, Kind::Parameter, &family.from_terms),
    ];
    quote! {
        #summary
        #[derive(Clone, Copy, Default)]
        pub struct #name;

        impl VectorFamily<#k> for #name {
            fn family() -> Family { #structure }
            #(#methods)*
        }
    }
}

/// One method, while it is written.
struct Function<'a> {
    block: &'a VectorBlock,
    count: Literal,
    /// The call behind each name of a reduction that the method uses.
    reductions: BTreeMap<Ident, TokenStream>,
}

impl<'a> Function<'a> {
    fn new(block: &'a VectorBlock) -> Self {
        let count = Literal::usize_unsuffixed(block.family.statistics.len());
        Self { block, count, reductions: BTreeMap::new() }
    }

    fn log_base(mut self, formula: Id) -> TokenStream {
        let (block, value) = (self.block, self.result(formula));
        let (x, body) = (self.name(Vector(Kind::Value, 0)), self.body(value));
        let left = format!("ln {}({})", block.side.pick("r", "s"), block.side.variable());
        let function =
            documented([(left, block.notation(formula))], quote!(fn log_base(#x: &[f64]) -> f64 { #body }));
        let counts_zeros = (!block.family.formulas.skips_zeros()).then(|| {
            quote!(
                const BASE_SKIPS_ZEROS: bool = false;
            )
        });
        quote!(#counts_zeros #function)
    }

    fn log_partition(mut self) -> TokenStream {
        let value = self.result(self.block.family.log_partition);
        let body = self.body(value);
        let (eta, total, k) = (self.pattern(Kind::Parameter, &body), total(&body), &self.count);
        documented(
            [self.block.log_partition_equation()],
            quote!(fn log_partition<T: Float>(#eta: [&[T]; #k], #total: f64) -> f64 { #body }),
        )
    }

    fn mean(mut self) -> TokenStream {
        let mut statements = TokenStream::new();
        let links = &self.block.family.links;
        if !links.iter().any(overwrites) {
            statements.extend(self.names(Kind::Moment).iter().map(|mean| quote!(#mean.fill(T::ZERO);)));
        }
        for link in links {
            let slope = self.number(link.slope);
            let gradient = self.gradient(link, slope);
            statements.extend(quote!(#gradient;));
        }
        let body = self.body(statements);
        let [eta, mean] = [Kind::Parameter, Kind::Moment].map(|kind| self.pattern(kind, &body));
        let (total, k) = (total(&body), &self.count);
        documented(
            self.block.mean_equations(),
            quote!(fn mean<T: Float>(#eta: [&[T]; #k], #total: f64, #mean: [&mut [T]; #k]) { #body }),
        )
    }

    /// The call that puts `scale` times a reduction's gradient into the moments.
    fn gradient(&self, link: &Link, scale: TokenStream) -> TokenStream {
        let (module, vectors) = self.arguments(&link.reduced);
        let results = link.reduced.vectors.iter().map(|vector| self.name(Vector(Kind::Moment, vector.1)));
        let function = if overwrites(link) { quote!(gradient) } else { quote!(add_gradient) };
        quote!(#module::#function(#(#vectors,)* #scale, #(#results),*))
    }

    fn covariance(mut self) -> TokenStream {
        let (mut statements, links) = (TokenStream::new(), &self.block.family.links);
        if !links.iter().any(overwrites) {
            let eta = self.names(Kind::Parameter);
            statements.extend(quote!(let mut hessian = Hessian::new(covariance, [#(#eta),*]);));
        }
        for link in links {
            let ((module, vectors), slope) = (self.arguments(&link.reduced), self.number(link.slope));
            let places = link.reduced.vectors.iter().map(|vector| Literal::usize_unsuffixed(vector.1));
            statements.extend(match overwrites(link) {
                true => quote!(#module::hessian(#(#vectors,)* #slope, covariance);),
                false => quote!(#module::add_hessian(#(#vectors,)* #slope, hessian.over([#(#places),*]));),
            });
            for &(other, curvature) in &link.curvatures {
                let curvature = self.number(curvature);
                let gradients = [link, &links[other]].map(|link| {
                    let gradient = self.gradient(link, quote!(1.0));
                    let results = self.pattern(Kind::Moment, &gradient);
                    quote!(|#results| #gradient)
                });
                statements.extend(quote!(hessian.add_product(#curvature, #(#gradients),*);));
            }
        }
        let body = self.body(statements);
        let (eta, total, k) = (self.pattern(Kind::Parameter, &body), total(&body), &self.count);
        documented(
            [self.block.covariance_equation()],
            quote!(fn covariance(#eta: [&[f64]; #k], #total: f64, covariance: &mut [f64]) { #body }),
        )
    }

    fn draw(mut self) -> TokenStream {
        let x = self.name(Vector(Kind::Value, 0));
        let call = self.call(&self.block.family.sample, quote!(stream, #x));
        let body = self.body(call);
        let (eta, total, k) = (self.pattern(Kind::Parameter, &body), total(&body), &self.count);
        documented(
            [self.block.sample_equation()],
            quote!(fn draw<T: Float>(#eta: [&[T]; #k], #total: f64, stream: &mut Stream, #x: &mut [T]) { #body }),
        )
    }

    /// A method that fills the vectors of one kind from those of another.
    fn conversion(mut self, name: &str, from: Kind, to: Kind, rows: &[VectorFormula]) -> TokenStream {
        let (block, targets) = (self.block, self.names(to));
        let statements = rows.iter().zip(&targets).map(|(row, target)| self.fill(target, row)).collect();
        let (mut body, mut result) = (self.body(statements), to);
        if (from, to) == (Kind::Moment, Kind::Term) {
            let eta = self.names(Kind::Parameter);
            body.extend(quote!(Self::from_terms([#(#targets),*], [#(#eta),*]);));
            for (term, moment) in targets.iter().zip(self.names(from)).rev() {
                body = quote!(with_scratch(#moment.len(), |#term| { #body }););
            }
            result = Kind::Parameter;
        }
        let [sources, results] = [from, result].map(|kind| self.pattern(kind, &body));
        let (name, k) = (format_ident!("{name}"), &self.count);
        documented(
            rows.iter().enumerate().map(|(index, row)| block.equation(Vector(to, index), row)),
            quote!(fn #name(#sources: [&[f64]; #k], #results: [&mut [f64]; #k]) { #body }),
        )
    }

    fn fill(&mut self, target: &Ident, formula: &VectorFormula) -> TokenStream {
        let entry = match formula {
            VectorFormula::Whole(call) => return self.call(call, quote!(#target)),
            &VectorFormula::Entrywise(entry) => entry,
        };
        let value = self.number(entry);
        let source = self.block.family.formulas.inputs(entry).into_iter().find_map(|input| match input.1 {
            Input::Entry(vector) => Some(self.name(vector)),
            _ => None,
        });
        match source {
            Some(source) => {
                quote!(for (#target, &#source) in #target.iter_mut().zip(#source) { *#target = #value; })
            }
            None => quote!(#target.fill(#value);),
        }
    }

    fn call(&mut self, call: &Call, rest: TokenStream) -> TokenStream {
        let [module, name] = [call.function.module, call.function.name].map(|name| format_ident!("{name}"));
        let numbers: Vec<_> = call.numbers.iter().map(|&number| self.number(number)).collect();
        let vectors = call.vectors.iter().map(|&vector| self.name(vector));
        quote!(#module::#name(#(#vectors,)* #(#numbers,)* #rest);)
    }

    /// A formula that is the whole of a method. A lone reduction needs no name.
    fn result(&mut self, formula: Id) -> TokenStream {
        let formulas = &self.block.family.formulas;
        if let Node::Symbol(symbol) = formulas.graph()[formula]
            && let Input::Reduced(reduced) = formulas.input(symbol)
        {
            return self.reduce(reduced);
        }
        self.number(formula)
    }

    /// A formula as an expression, in the names of its reductions.
    fn number(&mut self, formula: Id) -> TokenStream {
        let formulas = &self.block.family.formulas;
        if let Some(value) = formulas.graph().constant_value(formula) {
            return number(value);
        }
        let identifier = |symbol| match formulas.input(symbol) {
            Input::Total => "total".into(),
            &Input::Entry(vector) => self.name(vector).to_string(),
            Input::Reduced(reduced) => {
                format!("{}_{}", reduced.reduction.name, self.name(reduced.vectors[0]))
            }
        };
        let inputs = formulas.inputs(formula);
        let symbols: Vec<_> = inputs.iter().map(|input| input.0).collect();
        let Body { inputs: names, lets, outputs, .. } =
            Body::in_graph(formulas.graph(), &[], identifier, Lanes::F64, &symbols, &[formula]);
        for (name, (_, input)) in names.into_iter().zip(inputs) {
            if let Input::Reduced(reduced) = input {
                self.reductions.insert(name, self.reduce(&reduced));
            }
        }
        if lets.is_empty() { quote!(#(#outputs)*) } else { quote!({ #lets #(#outputs)* }) }
    }

    fn reduce(&self, reduced: &Reduced) -> TokenStream {
        let (module, vectors) = self.arguments(reduced);
        quote!(#module::value(#(#vectors),*))
    }

    /// The runtime's module for a reduction, and its arguments.
    fn arguments(&self, reduced: &Reduced) -> (Ident, Vec<Ident>) {
        let vectors = reduced.vectors.iter().map(|&vector| self.name(vector));
        (format_ident!("{}", reduced.reduction.name), vectors.collect())
    }

    /// The code, after a `let` for each reduction.
    fn body(&self, code: TokenStream) -> TokenStream {
        let (names, calls) = (self.reductions.keys(), self.reductions.values());
        quote!(#(let #names = #calls;)* #code)
    }

    fn name(&self, Vector(kind, index): Vector) -> Ident {
        let (side, family) = (self.block.side, &self.block.family);
        let number = if family.statistics.len() > 1 { format!("_{}", index + 1) } else { String::new() };
        match kind {
            Kind::Value => format_ident!("{}", side.variable()),
            Kind::Parameter => format_ident!("{}{number}", side.pick("theta", "lambda")),
            Kind::Moment => format_ident!("mean{number}"),
            Kind::Term => format_ident!("{}", family.term_names[index]),
        }
    }

    fn names(&self, kind: Kind) -> Vec<Ident> {
        (0..self.block.family.statistics.len()).map(|index| self.name(Vector(kind, index))).collect()
    }

    /// The pattern for the vectors of a kind that `body` may use.
    fn pattern(&self, kind: Kind, body: &TokenStream) -> TokenStream {
        let names = self.names(kind).into_iter().map(|name| binding(&name.to_string(), body));
        quote!([#(#names),*])
    }
}

fn overwrites(link: &Link) -> bool {
    matches!(link.reduced.reduction.derivatives, Derivatives::Written(_))
}

fn total(body: &TokenStream) -> Ident {
    binding("total", body)
}

fn binding(name: &str, body: &TokenStream) -> Ident {
    format_ident!("{}{name}", if mentions(body.clone(), name) { "" } else { "_" })
}

fn documented(formulas: impl IntoIterator<Item = Equation>, function: TokenStream) -> TokenStream {
    let docs = docs(equations(formulas));
    quote!(#docs #[inline] #function)
}
