//! Reads a formula of the vector form into the scalar graph, with a symbol for each of its inputs.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::Expr;

use super::primitives::{Function, MAPS, REDUCTIONS, Reduction};
use crate::algebra::{Graph, Id, Node, Number, Symbol};
use crate::errors::refuse;
use crate::model::{Formulas, Scope};

/// There is one vector of each kind for each statistic, except that there is only one value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Value,
    Parameter,
    Moment,
    Term,
}

/// A kind, and the index of a statistic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vector(pub Kind, pub usize);

#[derive(Clone, Debug, PartialEq)]
pub struct Reduced {
    pub reduction: &'static Reduction,
    pub vectors: Vec<Vector>,
}

/// A number that a formula is written in.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Total,
    Entry(Vector),
    Reduced(Reduced),
}

pub struct Call {
    pub function: &'static Function,
    pub vectors: Vec<Vector>,
    pub numbers: Vec<Id>,
}

/// A formula whose result is a vector.
pub enum VectorFormula {
    /// One entry, from the same entry of at most one vector.
    Entrywise(Id),
    Whole(Call),
}

/// The vectors that a formula may use, as they are spelled.
pub struct Names(pub Kind, pub Vec<String>);

impl Names {
    fn find(&self, spelling: &str) -> Option<Vector> {
        self.1.iter().position(|name| name == spelling).map(|index| Vector(self.0, index))
    }
}

/// Tokens without the spaces between them.
pub fn spelling(tokens: impl ToTokens) -> String {
    tokens.to_token_stream().to_string().replace(' ', "")
}

/// A graph in which `Symbol::Term(i)` stands for the `i`th input.
#[derive(Default)]
pub struct VectorFormulas {
    formulas: Formulas,
    inputs: Vec<Input>,
}

impl VectorFormulas {
    /// Whether the formulas see the value x only through reductions to which a zero entry adds nothing.
    pub fn skips_zeros(&self) -> bool {
        self.inputs.iter().all(|input| match input {
            Input::Total => true,
            Input::Entry(vector) => vector.0 != Kind::Value,
            Input::Reduced(Reduced { reduction, vectors }) => {
                reduction.skips_zeros || vectors.iter().all(|vector| vector.0 != Kind::Value)
            }
        })
    }

    pub fn graph(&self) -> &Graph {
        &self.formulas.graph
    }

    pub fn input(&self, symbol: Symbol) -> &Input {
        let Symbol::Term(index) = symbol else { unreachable!("a formula's scope holds only inputs") };
        &self.inputs[index]
    }

    /// The inputs that `formula` depends on.
    pub fn inputs(&self, formula: Id) -> Vec<(Symbol, Input)> {
        let all = self.inputs.iter().enumerate().map(|(index, input)| (Symbol::Term(index), input.clone()));
        all.filter(|&(symbol, _)| self.graph().contains(formula, |node| *node == Node::Symbol(symbol)))
            .collect()
    }

    pub(super) fn derivative(&mut self, formula: Id, symbol: Symbol) -> Id {
        let slope = self.formulas.graph.derivative(formula, symbol);
        self.formulas.graph.stabilise(slope)
    }

    pub(super) fn multiple(&mut self, formula: Id, times: i64) -> Id {
        self.formulas.graph.scale(formula, Number::whole(times))
    }

    /// Reads a formula in `total` and the named vectors.
    pub(super) fn read(&mut self, formula: &Expr, names: &Names) -> syn::Result<Id> {
        let mut scope = Scope::default();
        let scalar = self.name_inputs(formula.to_token_stream(), names, &mut scope)?;
        let id = self.formulas.read(&syn::parse2(scalar)?, &scope)?;
        Ok(self.formulas.graph.stabilise(id))
    }

    pub(super) fn read_vector(&mut self, formula: &Expr, names: &Names) -> syn::Result<VectorFormula> {
        if let Some(call) = self.read_call(formula, MAPS, names)? {
            return Ok(VectorFormula::Whole(call));
        }
        let entry = self.read(formula, names)?;
        if self.inputs(entry).iter().filter(|input| matches!(input.1, Input::Entry(_))).count() > 1 {
            return refuse(formula, "expected the entries of at most one vector");
        }
        Ok(VectorFormula::Entrywise(entry))
    }

    /// Reads the formula if it is a call of one of `functions`.
    pub(super) fn read_call(
        &mut self,
        formula: &Expr,
        functions: &'static [Function],
        names: &Names,
    ) -> syn::Result<Option<Call>> {
        let Expr::Call(call) = formula else { return Ok(None) };
        let Some(function) = functions.iter().find(|function| function.name == spelling(&call.func)) else {
            return Ok(None);
        };
        let mut arguments = call.args.iter();
        let vectors = arguments.by_ref().take(function.vectors).map(|vector| names.find(&spelling(vector)));
        let vectors: Vec<_> = vectors.flatten().collect();
        let numbers: Vec<_> = arguments.map(|number| self.read(number, names)).collect::<syn::Result<_>>()?;
        if (vectors.len(), numbers.len()) != (function.vectors, function.numbers) {
            return refuse(
                call,
                format!("expected {} vectors and {} numbers", function.vectors, function.numbers),
            );
        }
        Ok(Some(Call { function, vectors, numbers }))
    }

    /// Puts a name, bound in `scope`, in the place of each input.
    fn name_inputs(
        &mut self,
        tokens: TokenStream,
        names: &Names,
        scope: &mut Scope,
    ) -> syn::Result<TokenStream> {
        let (tokens, mut named) = (tokens.into_iter().collect::<Vec<_>>(), TokenStream::new());
        let mut rest = &tokens[..];
        while let Some(first) = rest.first() {
            let (input, length) = match rest {
                [TokenTree::Ident(name), TokenTree::Group(arguments), ..]
                    if let Some(reduction) = REDUCTIONS.iter().find(|reduction| name == reduction.name) =>
                {
                    let vectors: Option<Vec<_>> =
                        spelling(arguments.stream()).split(',').map(|name| names.find(name)).collect();
                    let Some(vectors) = vectors.filter(|vectors| vectors.len() == reduction.vectors) else {
                        return refuse(arguments, format!("expected {} of {:?}", reduction.vectors, names.1));
                    };
                    (Input::Reduced(Reduced { reduction, vectors }), 2)
                }
                [name, index, ..] if let Some(vector) = names.find(&spelling(quote!(#name #index))) => {
                    (Input::Entry(vector), 2)
                }
                [name, ..] if let Some(vector) = names.find(&spelling(name)) => (Input::Entry(vector), 1),
                [TokenTree::Ident(name), ..] if name == "total" => (Input::Total, 1),
                _ => {
                    named.extend([match first {
                        TokenTree::Group(group) => {
                            Group::new(group.delimiter(), self.name_inputs(group.stream(), names, scope)?)
                                .into()
                        }
                        other => other.clone(),
                    }]);
                    rest = &rest[1..];
                    continue;
                }
            };
            let index = self.inputs.iter().position(|known| *known == input).unwrap_or_else(|| {
                self.inputs.push(input);
                self.inputs.len() - 1
            });
            let name = format_ident!("input_{index}");
            scope.bind(&name, self.formulas.graph.symbol(Symbol::Term(index)));
            name.to_tokens(&mut named);
            rest = &rest[length..];
        }
        Ok(named)
    }
}
