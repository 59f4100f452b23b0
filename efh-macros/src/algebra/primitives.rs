//! The table of functions and random draws. A new one is a line here, and nothing elsewhere.

use super::{Comparison, Graph, Id, Interval, Number};

/// All that the compiler knows about a function.
pub struct Entry {
    /// Its name in a declaration, and in printed formulas.
    pub name: &'static str,
    pub arity: usize,
    pub code: Code,
    pub shape: Shape,
    pub value: fn(&[f64]) -> f64,
    /// The derivative in each argument.
    pub partials: fn(&mut Graph, &[Id]) -> Vec<Id>,
}

/// How generated code computes a function.
#[derive(Clone, Copy)]
pub enum Code {
    /// By the method of `Real` with the function's name.
    Vector,
    /// Lane by lane, by the `f64` function at this path.
    EachLane(&'static str),
    /// As a formula in other functions.
    Formula(fn(&mut Graph, &[Id]) -> Id),
}

/// What bounds a function over an interval.
pub enum Shape {
    /// It rises in every argument, or falls in every argument.
    Monotone,
    Magnitude,
    Within(Interval),
}

macro_rules! primitives {
    ($($variant:ident $name:literal ($($argument:ident),+): $code:expr, $shape:expr, $value:expr, |$graph:ident| $partials:expr;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Primitive { $($variant),+ }

        impl Primitive {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn entry(self) -> Entry {
                use {Code::*, Primitive::*, Shape::*};
                match self {
                    $($variant => Entry {
                        name: $name,
                        arity: [$(stringify!($argument)),+].len(),
                        code: $code,
                        shape: $shape,
                        value: |arguments| {
                            let &[$($argument),+] = arguments else { unreachable!("arity is checked on reading") };
                            $value
                        },
                        partials: |$graph, arguments| {
                            let &[$($argument),+] = arguments else { unreachable!("arity is checked on reading") };
                            $partials.to_vec()
                        },
                    }),+
                }
            }
        }
    };
}

// Name and arguments: code, shape, value, partial derivatives.
primitives! {
    Abs "abs" (u): Vector, Magnitude, u.abs(), |g| [sign(g, u)];
    Min "min" (u, v): Vector, Monotone, u.min(v), |g| indicators(g, u, v);
    Max "max" (u, v): Vector, Monotone, u.max(v), |g| indicators(g, v, u);
    Sqrt "sqrt" (u): Vector, Monotone, u.sqrt(), |g| [multiple_of_power(g, Number::HALF, Sqrt, u, -1)];
    Exp "exp" (u): Vector, Monotone, u.exp(), |g| [g.call(Exp, &[u])];
    ExpM1 "exp_m1" (u): Vector, Monotone, u.exp_m1(), |g| [g.call(Exp, &[u])];
    Ln "ln" (u): Vector, Monotone, u.ln(), |g| [g.power(u, -1)];
    Ln1p "ln_1p" (u): Vector, Monotone, u.ln_1p(), |g| {
        let successor = g.sum(Number::ONE, [(u, Number::ONE)]);
        [g.power(successor, -1)]
    };
    Ln1mExp "ln_1m_exp" (u): Vector, Monotone, ln_1m_exp(u), |g| {
        let opposite = g.negate(u);
        [multiple_of_power(g, Number::MINUS_ONE, ExpM1, opposite, -1)]
    };
    Softplus "softplus" (u): Vector, Monotone, softplus(u), |g| [g.call(Sigmoid, &[u])];
    Sigmoid "sigmoid" (u): Vector, Monotone, 1.0 / (1.0 + (-u).exp()), |g| [sigmoid_slope(g, u)];
    Tanh "tanh" (u): Vector, Monotone, u.tanh(), |g| {
        let doubled = g.add(u, u);
        let slope = sigmoid_slope(g, doubled);
        [g.scale(slope, Number::whole(4))]
    };
    LnAddExp "ln_add_exp" (u, v): Formula(ln_add_exp), Monotone, u.max(v) + softplus(-(u - v).abs()), |g| {
        [g.subtract(u, v), g.subtract(v, u)].map(|lead| g.call(Sigmoid, &[lead]))
    };
    Sin "sin" (u): EachLane("f64::sin"), Within(Interval(-1.0, 1.0)), u.sin(), |g| [g.call(Cos, &[u])];
    Cos "cos" (u): EachLane("f64::cos"), Within(Interval(-1.0, 1.0)), u.cos(), |g| {
        [multiple_of_power(g, Number::MINUS_ONE, Sin, u, 1)]
    };
}

fn softplus(u: f64) -> f64 {
    u.max(0.0) + (-u.abs()).exp().ln_1p()
}

fn ln_1m_exp(u: f64) -> f64 {
    if u < -std::f64::consts::LN_2 { (-u.exp()).ln_1p() } else { (-u.exp_m1()).ln() }
}

/// ln(eᵘ + eᵛ) = max(u, v) + softplus(−|u − v|)
fn ln_add_exp(graph: &mut Graph, arguments: &[Id]) -> Id {
    let difference = graph.subtract(arguments[0], arguments[1]);
    let gap = multiple_of_power(graph, Number::MINUS_ONE, Primitive::Abs, difference, 1);
    let (larger, excess) = (graph.call(Primitive::Max, arguments), graph.call(Primitive::Softplus, &[gap]));
    graph.add(larger, excess)
}

fn multiple_of_power(graph: &mut Graph, multiple: Number, primitive: Primitive, u: Id, exponent: i32) -> Id {
    let call = graph.call(primitive, &[u]);
    let power = graph.power(call, exponent);
    graph.scale(power, multiple)
}

/// sigmoid(u) sigmoid(−u), which unlike p (1 − p) keeps its relative accuracy in both tails.
fn sigmoid_slope(graph: &mut Graph, u: Id) -> Id {
    let factors = [u, graph.negate(u)].map(|argument| (graph.call(Primitive::Sigmoid, &[argument]), 1));
    graph.product(factors)
}

fn sign(graph: &mut Graph, u: Id) -> Id {
    let [minus_one, zero, one] = [-1, 0, 1].map(|value| graph.whole(value));
    graph.select(Comparison::Below, [u, zero, minus_one, one])
}

/// Whether u < v, and whether not, as 1 or 0.
fn indicators(graph: &mut Graph, u: Id, v: Id) -> [Id; 2] {
    let (zero, one) = (graph.whole(0), graph.whole(1));
    [[u, v, one, zero], [u, v, zero, one]].map(|operands| graph.select(Comparison::Below, operands))
}

/// A basic random draw, by the name of its method on `Draws`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Draw(pub &'static str);

impl Draw {
    pub const UNIFORM: Self = Self("uniform");
    pub const ALL: &[Self] = &[Self::UNIFORM, Self("normal")];
}
