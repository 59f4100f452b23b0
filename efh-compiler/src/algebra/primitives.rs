//! The table of functions, and the basic random draws.

use std::f64::consts::{FRAC_2_SQRT_PI, PI};

use super::{Comparison, Graph, Id, Interval, Number, special};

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
    /// It falls up to this argument, and rises from there.
    Valley(f64),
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
    Acos "acos" (u): EachLane("f64::acos"), Monotone, u.acos(), |g| {
        let sides = [Number::ONE, Number::MINUS_ONE].map(|sign| (g.sum(Number::ONE, [(u, sign)]), 1));
        let complement = g.product(sides);
        [multiple_of_power(g, Number::MINUS_ONE, Sqrt, complement, -1)]
    };
    Atan2 "atan2" (u, v): EachLane("f64::atan2"), Within(Interval(-PI, PI)), u.atan2(v), |g| {
        let squares = [u, v].map(|side| (g.power(side, 2), Number::ONE));
        let norm = g.sum(Number::ZERO, squares);
        [v, g.negate(u)].map(|side| g.product([(side, 1), (norm, -1)]))
    };
    Floor "floor" (u): Vector, Monotone, u.floor(), |g| flat(g, u);
    LnGamma "ln_gamma" (u): EachLane("special::ln_gamma"), Valley(1.461_632_144_968_362_3), special::ln_gamma(u),
        |g| [g.call(Digamma, &[u])];
    Digamma "digamma" (u): EachLane("special::digamma"), Monotone, special::digamma(u), |g| [g.call(Trigamma, &[u])];
    Trigamma "trigamma" (u): EachLane("special::trigamma"), Monotone, special::trigamma(u), |g| third(g, u);
    LnErfc "ln_erfc" (u): EachLane("special::ln_erfc"), Monotone, special::ln_erfc(u), |g| {
        let exponent = multiple_of_power(g, Number::MINUS_ONE, LnErfcx, u, 1);
        [multiple_of_power(g, Number::rounded(-FRAC_2_SQRT_PI), Exp, exponent, 1)]
    };
    LnErfcx "ln_erfcx" (u): EachLane("special::ln_erfcx"), Monotone, special::ln_erfcx(u),
        |g| [g.call(LnErfcxSlope, &[u])];
    LnErfcxSlope "ln_erfcx_slope" (u): EachLane("special::ln_erfcx_slope"), Monotone, special::ln_erfcx_slope(u),
        |g| [g.call(LnErfcxCurvature, &[u])];
    LnErfcxCurvature "ln_erfcx_curvature" (u): EachLane("special::ln_erfcx_curvature"), Within(Interval(0.0, 2.0)),
        special::ln_erfcx_curvature(u), |g| third(g, u);
    LnExprel "ln_exprel" (u): EachLane("special::ln_exprel"), Monotone, special::ln_exprel(u),
        |g| [g.call(LnExprelSlope, &[u])];
    LnExprelSlope "ln_exprel_slope" (u): EachLane("special::ln_exprel_slope"), Monotone, special::ln_exprel_slope(u),
        |g| [g.call(LnExprelCurvature, &[u])];
    LnExprelCurvature "ln_exprel_curvature" (u): EachLane("special::ln_exprel_curvature"),
        Within(Interval(0.0, 1.0 / 12.0)), special::ln_exprel_curvature(u), |g| third(g, u);
    LnBesselI0 "ln_bessel_i0" (u): EachLane("special::ln_bessel_i0"), Valley(0.0), special::ln_bessel_i0(u), |g| {
        let square = g.power(u, 2);
        let slope = multiple_of_power(g, Number::whole(2), LnBesselI0SqrtSlope, square, 1);
        [g.multiply(u, slope)]
    };
    LnBesselI0Sqrt "ln_bessel_i0_sqrt" (u): EachLane("special::ln_bessel_i0_sqrt"), Monotone,
        special::ln_bessel_i0_sqrt(u), |g| [g.call(LnBesselI0SqrtSlope, &[u])];
    LnBesselI0SqrtSlope "ln_bessel_i0_sqrt_slope" (u): EachLane("special::ln_bessel_i0_sqrt_slope"), Monotone,
        special::ln_bessel_i0_sqrt_slope(u), |g| [g.call(LnBesselI0SqrtCurvature, &[u])];
    LnBesselI0SqrtCurvature "ln_bessel_i0_sqrt_curvature" (u): EachLane("special::ln_bessel_i0_sqrt_curvature"),
        Monotone, special::ln_bessel_i0_sqrt_curvature(u), |g| third(g, u);
}

impl Primitive {
    /// The functions that a declaration may call: those that can be differentiated twice.
    pub fn written() -> impl Iterator<Item = Self> {
        use Primitive::*;
        let derivatives = [
            [Digamma, Trigamma],
            [LnErfcxSlope, LnErfcxCurvature],
            [LnExprelSlope, LnExprelCurvature],
            [LnBesselI0SqrtSlope, LnBesselI0SqrtCurvature],
        ];
        Self::ALL.iter().copied().filter(move |primitive| !derivatives.as_flattened().contains(primitive))
    }
}

fn third(_: &mut Graph, _: Id) -> [Id; 1] {
    unreachable!("a written formula is differentiated twice at most")
}

fn flat(graph: &mut Graph, _: Id) -> [Id; 1] {
    [graph.whole(0)]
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
    pub const NORMAL: Self = Self("normal");
    pub const LOG_GAMMA: Self = Self("log_gamma");
    pub const POISSON: Self = Self("poisson");
    pub const BINOMIAL: Self = Self("binomial");
}
