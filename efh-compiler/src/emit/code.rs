//! Prints a program as Rust. A step gets a `let` if it has a name or is used twice.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use crate::algebra::{Code, Comparison, Graph, Id, Symbol};
use crate::derive::{Derived, Operator, Place, Program, Region, Step, places};

/// The type that a function computes in.
#[derive(Clone, Copy, PartialEq)]
pub enum Lanes {
    /// Any `R: Real`.
    Generic,
    F64,
}

/// The pieces of a function.
pub struct Body {
    /// A pattern for each input.
    pub inputs: Vec<Ident>,
    pub lets: TokenStream,
    pub outputs: Vec<TokenStream>,
    pub has_draws: bool,
}

impl Body {
    pub fn new(block: &Derived, lanes: Lanes, inputs: &[Symbol], outputs: &[Id]) -> Self {
        Self::in_graph(block.graph(), &block.names, |symbol| block.identifier(symbol), lanes, inputs, outputs)
    }

    pub fn in_graph(
        graph: &Graph,
        names: &[(String, Id)],
        identifier: impl Fn(Symbol) -> String,
        lanes: Lanes,
        inputs: &[Symbol],
        outputs: &[Id],
    ) -> Self {
        let program = Program::new(graph, names, outputs);
        let mut taken = BTreeSet::from(["draws", "wanted", "holds"].map(String::from));
        let names: Vec<Ident> = inputs.iter().map(|&input| fresh(&identifier(input), &mut taken)).collect();
        let places = places(&program);
        let mut printer = Printer {
            program: &program,
            places: &places,
            lanes,
            lender: &names[0],
            printed: Vec::new(),
            lets: BTreeMap::new(),
        };

        let mut uses = vec![0; program.steps.len()];
        program
            .steps
            .iter()
            .flat_map(Step::operands)
            .chain(&program.outputs)
            .for_each(|&step| uses[step] += 1);
        let mut has_draws = false;
        for (position, step) in program.steps.iter().enumerate() {
            let place = &places[position];
            let (code, name) = match step {
                Step::Symbol(draw @ Symbol::Draw(..)) => {
                    has_draws = true;
                    let method = format_ident!("{}", identifier(*draw));
                    ((quote!(draws.#method()), Precedence::Atom), Some(method.to_string()))
                }
                &Step::Symbol(Symbol::Argument(index)) => {
                    let (index, lender) = (syn::Index::from(index), printer.lender);
                    let code = if lanes == Lanes::Generic {
                        quote!(#lender.constant(self.#index))
                    } else {
                        quote!(self.#index)
                    };
                    ((code, Precedence::Atom), None)
                }
                Step::Symbol(symbol) => {
                    let input = inputs.iter().position(|input| input == symbol).map(|index| &names[index]);
                    let input = input.expect("a formula's scope holds only its function's inputs");
                    ((quote!(#input), Precedence::Atom), None)
                }
                Step::Literal(_) | Step::Retry => (printer.step(position), None),
                _ => {
                    let is_only_result = uses[position] == 1 && program.outputs == [position];
                    let name = program.names.get(&position).filter(|_| !is_only_result).cloned();
                    let is_random = matches!(step, Step::Draw(..) | Step::Loop(..));
                    has_draws |= is_random;
                    let stays_put = is_random || place.is_hoisted || (place.is_lazy && !place.is_outcome);
                    let needs_name = uses[position] > 1 || stays_put;
                    (printer.step(position), name.or_else(|| needs_name.then(|| describe(step).into())))
                }
            };
            let printed = match name {
                Some(name) => {
                    let (name, value) = (fresh(&name, &mut taken), code.0);
                    let lets = printer.lets.entry(place.regions.last().copied()).or_default();
                    lets.extend(quote!(let #name = #value;));
                    (quote!(#name), Precedence::Atom)
                }
                None => code,
            };
            printer.printed.push(printed);
        }

        let lets = printer.lets.remove(&None).unwrap_or_default();
        let outputs: Vec<_> =
            program.outputs.iter().map(|&output| printer.value(output, Precedence::Sum)).collect();
        let is_used = |name: &Ident| crate::parse::mentions(quote!(#lets #(#outputs)*), &name.to_string());
        let inputs = names
            .iter()
            .map(|name| if is_used(name) { name.clone() } else { format_ident!("_{name}") })
            .collect();
        Self { inputs, lets, outputs, has_draws }
    }
}

/// A name for a shared step that has none of its own.
fn describe(step: &Step) -> &'static str {
    match step {
        Step::Call(primitive, _) => primitive.entry().name,
        Step::Binary(Operator::Add, _) => "sum",
        Step::Binary(Operator::Subtract, _) => "difference",
        Step::Binary(Operator::Multiply, _) => "product",
        Step::Binary(Operator::Divide, _) => "ratio",
        Step::Negate(_) => "negated",
        Step::Draw(draw, ..) => draw.0,
        Step::Loop(..) => "accepted",
        _ => "choice",
    }
}

fn method_of(comparison: Comparison) -> TokenStream {
    match comparison {
        Comparison::Below => quote!(below),
        Comparison::AtMost => quote!(at_most),
        Comparison::Equals => quote!(equals),
    }
}

/// `wanted` in lower case, with a number after it if it is taken or is a keyword.
fn fresh(wanted: &str, taken: &mut BTreeSet<String>) -> Ident {
    let stem = wanted.to_lowercase();
    let candidates =
        std::iter::once(stem.clone()).chain((2_usize..).map(|number| format!("{stem}_{number}")));
    let mut free = candidates.filter(|name| name != "gen" && taken.insert(name.clone()));
    free.find_map(|name| syn::parse_str(&name).ok()).expect("a numbered name is no keyword")
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Sum,
    Product,
    Prefix,
    Atom,
}

struct Printer<'a> {
    program: &'a Program,
    places: &'a [Place],
    lanes: Lanes,
    /// The input that lends its instruction set to constants.
    lender: &'a Ident,
    printed: Vec<(TokenStream, Precedence)>,
    /// The statements of each region, and of the function itself.
    lets: BTreeMap<Option<Region>, TokenStream>,
}

impl Printer<'_> {
    fn step(&self, position: usize) -> (TokenStream, Precedence) {
        let real = if self.lanes == Lanes::Generic { quote!(R) } else { quote!(f64) };
        match &self.program.steps[position] {
            Step::Retry => {
                let lender = self.lender;
                (quote!(#lender.constant(RETRY)), Precedence::Atom)
            }
            Step::Draw(draw, _, parameters) => {
                let method = format_ident!("{}", draw.0);
                let parameters = parameters.iter().map(|&parameter| self.value(parameter, Precedence::Sum));
                (quote!(draws.#method(#(#parameters),*)), Precedence::Atom)
            }
            Step::Loop(..) => {
                let (body, lender) = (self.region((position, 0), None), self.lender);
                let [draws, wanted] =
                    ["draws", "wanted"].map(|name| match crate::parse::mentions(body.clone(), name) {
                        true => format_ident!("{name}"),
                        false => format_ident!("_"),
                    });
                (
                    quote!(draws.until(wanted, #lender, #[inline(always)] |#draws, #wanted| #body)),
                    Precedence::Atom,
                )
            }
            // Both branches run, and the loops in each wait only for the lanes that take it.
            Step::Select(comparison, [left, right, ..]) if self.places[position].is_lazy => {
                let ([left, right], test) =
                    ([left, right].map(|&side| self.value(side, Precedence::Sum)), method_of(*comparison));
                let [yes, no] = [(2, quote!(holds)), (3, quote!(!holds))]
                    .map(|(branch, taken)| self.region((position, branch), Some(taken)));
                (
                    quote!({ let holds = R::#test(#left, #right); R::select(holds, #yes, #no) }),
                    Precedence::Sum,
                )
            }
            Step::Symbol(_) => unreachable!("symbols are named by the caller"),
            Step::Literal(bits) => (number(f64::from_bits(*bits)), Precedence::Prefix),
            Step::Negate(operand) => {
                let operand = self.value(*operand, Precedence::Atom);
                (quote!(-#operand), Precedence::Prefix)
            }
            Step::Binary(operator, [left, right]) => {
                let (sign, own, tighter) = match operator {
                    Operator::Add => (quote!(+), Precedence::Sum, Precedence::Product),
                    Operator::Subtract => (quote!(-), Precedence::Sum, Precedence::Product),
                    Operator::Multiply => (quote!(*), Precedence::Product, Precedence::Prefix),
                    Operator::Divide => (quote!(/), Precedence::Product, Precedence::Prefix),
                };
                let (left, right) = (self.value(*left, own), self.operand(*right, tighter));
                (quote!(#left #sign #right), own)
            }
            Step::Call(primitive, operands) => {
                let entry = primitive.entry();
                let name = format_ident!("{}", entry.name);
                let arguments = operands.iter().map(|&operand| self.value(operand, Precedence::Sum));
                let call = match (entry.code, &operands[..]) {
                    (Code::EachLane(path), _) => {
                        let path: TokenStream = path.parse().expect("the table holds paths");
                        let lanes: Vec<_> =
                            ('u'..='z').take(operands.len()).map(|name| format_ident!("{name}")).collect();
                        match self.lanes {
                            Lanes::Generic => {
                                quote!(R::each_lane([#(#arguments),*], |[#(#lanes),*]| [#path(#(#lanes),*)])[0])
                            }
                            Lanes::F64 => quote!(#path(#(#arguments),*)),
                        }
                    }
                    (_, [only]) => {
                        let receiver = self.value(*only, Precedence::Atom);
                        quote!(#receiver.#name())
                    }
                    // As methods, f64's own `min` and `max` would be chosen, and those drop a NaN.
                    _ => quote!(Real::#name(#(#arguments),*)),
                };
                (call, Precedence::Atom)
            }
            Step::Select(comparison, operands) => {
                let [left, right, yes, no] = operands.map(|operand| self.value(operand, Precedence::Sum));
                let test = method_of(*comparison);
                (quote!(#real::select(#real::#test(#left, #right), #yes, #no)), Precedence::Atom)
            }
        }
    }

    /// A loop's body, or a branch that some lanes have `taken`.
    fn region(&self, region: Region, taken: Option<TokenStream>) -> TokenStream {
        let result = self.program.steps[region.0].operands()[region.1];
        let (lets, value) = (self.lets.get(&Some(region)), self.value(result, Precedence::Sum));
        let narrowed = taken
            .filter(|_| crate::parse::mentions(quote!(#lets #value), "wanted"))
            .map(|taken| quote!(let wanted = wanted & #taken;));
        if narrowed.is_none() && lets.is_none() { value } else { quote!({ #narrowed #lets #value }) }
    }

    /// A step where a plain `f64` constant will do.
    fn operand(&self, position: usize, at_least: Precedence) -> TokenStream {
        let (code, precedence) = &self.printed[position];
        if *precedence < at_least { quote!((#code)) } else { code.clone() }
    }

    /// A step as a value of the function's own type.
    fn value(&self, position: usize, at_least: Precedence) -> TokenStream {
        if self.lanes == Lanes::Generic && matches!(self.program.steps[position], Step::Literal(_)) {
            let (lender, constant) = (self.lender, &self.printed[position].0);
            return quote!(#lender.constant(#constant));
        }
        self.operand(position, at_least)
    }
}

macro_rules! named {
    ($($name:ident)*) => { &[$((consts::$name, stringify!($name))),*] };
}

/// Clippy refuses any of these written as digits.
const NAMED: &[(f64, &str)] = named! {
    PI TAU E LN_2 LN_10 LOG2_E LOG2_10 LOG10_2 LOG10_E SQRT_2 FRAC_1_SQRT_2 FRAC_1_PI FRAC_2_PI FRAC_2_SQRT_PI
    FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8 EULER_GAMMA GOLDEN_RATIO
};

/// An `f64`, by name where it has one.
pub fn number(value: f64) -> TokenStream {
    let magnitude = match NAMED.iter().find(|named| named.0 == value.abs()) {
        Some((_, name)) => {
            let name = format_ident!("{name}");
            quote!(::core::f64::consts::#name)
        }
        None if value.is_nan() => return quote!(f64::NAN),
        None if value == f64::INFINITY => return quote!(f64::INFINITY),
        None if value == f64::NEG_INFINITY => return quote!(f64::NEG_INFINITY),
        None => {
            let literal = Literal::f64_unsuffixed(value.abs());
            quote!(#literal)
        }
    };
    if value < 0.0 { quote!(-#magnitude) } else { magnitude }
}
