//! Formulas on one `f64`.

use std::f64::consts::LN_2;

use super::Real;

macro_rules! from_std {
    ($($name:ident),*) => {$(
        #[inline]
        fn $name(self) -> f64 {
            f64::$name(self)
        }
    )*};
}

impl Real for f64 {
    type Mask = bool;

    from_std!(abs, floor, sqrt, exp, exp_m1, ln, ln_1p, tanh);

    #[inline]
    fn constant(self, value: f64) -> f64 {
        value
    }

    #[inline]
    fn below(self, other: f64) -> bool {
        self < other
    }

    #[inline]
    fn at_most(self, other: f64) -> bool {
        self <= other
    }

    #[inline]
    fn equals(self, other: f64) -> bool {
        self == other
    }

    #[inline]
    fn select(mask: bool, yes: f64, no: f64) -> f64 {
        if mask { yes } else { no }
    }

    #[inline]
    fn any(mask: bool) -> bool {
        mask
    }

    #[inline]
    fn min(self, other: f64) -> f64 {
        if self < other || self.is_nan() { self } else { other }
    }

    #[inline]
    fn max(self, other: f64) -> f64 {
        if self > other || self.is_nan() { self } else { other }
    }

    #[inline]
    fn ln_1m_exp(self) -> f64 {
        if self < -LN_2 { (-self.exp()).ln_1p() } else { (-self.exp_m1()).ln() }
    }

    #[inline]
    fn softplus(self) -> f64 {
        self.max(0.0) + (-self.abs()).exp().ln_1p()
    }

    #[inline]
    fn sigmoid(self) -> f64 {
        let small = (-self.abs()).exp();
        (if self < 0.0 { small } else { 1.0 }) / (1.0 + small)
    }

    #[inline]
    fn each_lane<const N: usize, const M: usize>(
        inputs: [f64; N],
        mut formula: impl FnMut([f64; N]) -> [f64; M],
    ) -> [f64; M] {
        formula(inputs)
    }
}
