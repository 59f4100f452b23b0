//! Reads a formula of the vector form into the scalar graph, with a symbol for each of its inputs.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident};
use syn::Expr;

use super::primitives::{REDUCTIONS, Reduction};
use crate::algebra::{Graph, Id, Node, Symbol};
use crate::errors::refuse;
use crate::model::{Formulas, Scope};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vector {
    Value,
    Parameter,
    Moment,
    Term,
}

/// A number that a formula is written in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    Total,
    Entry(Vector),
    Reduced(&'static Reduction, Vector),
}

/// A graph in which `Symbol::Term(i)` stands for the `i`th input.
#[derive(Default)]
pub struct VectorFormulas {
    formulas: Formulas,
    inputs: Vec<Input>,
}

impl VectorFormulas {
    pub fn graph(&self) -> &Graph {
        &self.formulas.graph
    }

    pub fn input(&self, symbol: Symbol) -> Input {
        let Symbol::Term(index) = symbol else { unreachable!("a formula's scope holds only inputs") };
        self.inputs[index]
    }

    /// The inputs that `formula` depends on.
    pub fn inputs(&self, formula: Id) -> Vec<(Symbol, Input)> {
        let all = self.inputs.iter().enumerate().map(|(index, &input)| (Symbol::Term(index), input));
        all.filter(|&(symbol, _)| self.graph().contains(formula, |node| *node == Node::Symbol(symbol)))
            .collect()
    }

    pub(super) fn derivative(&mut self, formula: Id, symbol: Symbol) -> Id {
        let slope = self.formulas.graph.derivative(formula, symbol);
        self.formulas.graph.stabilise(slope)
    }

    /// Reads a formula in `total` and one vector, which is spelled `name`.
    pub(super) fn read(&mut self, formula: &Expr, name: &str, vector: Vector) -> syn::Result<Id> {
        let mut scope = Scope::default();
        let scalar = self.name_inputs(formula.to_token_stream(), (name, vector), &mut scope)?;
        let id = self.formulas.read(&syn::parse2(scalar)?, &scope)?;
        Ok(self.formulas.graph.stabilise(id))
    }

    /// Puts a name, bound in `scope`, in the place of each input.
    fn name_inputs(
        &mut self,
        tokens: TokenStream,
        vector: (&str, Vector),
        scope: &mut Scope,
    ) -> syn::Result<TokenStream> {
        let is_vector =
            |tokens: &dyn ToTokens| tokens.to_token_stream().to_string().replace(' ', "") == vector.0;
        let (tokens, mut named) = (tokens.into_iter().collect::<Vec<_>>(), TokenStream::new());
        let mut rest = &tokens[..];
        while let Some(first) = rest.first() {
            let (input, length) = match rest {
                [TokenTree::Ident(name), TokenTree::Group(argument), ..]
                    if let Some(reduction) = REDUCTIONS.iter().find(|reduction| name == reduction.name) =>
                {
                    if argument.delimiter() != Delimiter::Parenthesis || !is_vector(&argument.stream()) {
                        return refuse(argument, format!("expected `{name}({})`", vector.0));
                    }
                    (Input::Reduced(reduction, vector.1), 2)
                }
                [name, index, ..] if is_vector(&quote::quote!(#name #index)) => (Input::Entry(vector.1), 2),
                [name, ..] if is_vector(name) => (Input::Entry(vector.1), 1),
                [TokenTree::Ident(name), ..] if name == "total" => (Input::Total, 1),
                _ => {
                    named.extend([match first {
                        TokenTree::Group(group) => {
                            Group::new(group.delimiter(), self.name_inputs(group.stream(), vector, scope)?)
                                .into()
                        }
                        other => other.clone(),
                    }]);
                    rest = &rest[1..];
                    continue;
                }
            };
            let index = self.inputs.iter().position(|&known| known == input).unwrap_or_else(|| {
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
