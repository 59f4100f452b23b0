//! What the elementary functions need to know about a floating-point format.

/// A format's limits, and polynomials accurate to its precision.
///
/// Each polynomial is a Taylor series shortened by Chebyshev economisation, constant term first.
pub trait Format {
    /// The stored bits of the mantissa.
    const MANTISSA: u32;
    /// The bias of the exponent.
    const BIAS: u32;
    /// The smallest normal number.
    const SMALLEST: f64;
    /// eˣ rounds to 0 here.
    const UNDERFLOW: f64;
    /// eˣ rounds to ∞ here, and x / ln 2 to `BIAS + 1`.
    const OVERFLOW: f64;
    /// ln 2 as a sum, whose first part times any exponent is exact.
    const LN_2: [f64; 2];
    /// (eʳ − 1 − r) / r² in r, for |r| ≤ ln 2 / 2.
    const EXP: &[f64];
    /// (2 artanh(w / 2) − w) / w³ in w², for |w| ≤ 2/3.
    const LN: &[f64];
    /// sin(πt) / πt in t², for |t| ≤ 1/2.
    const SINE: &[f64];
    /// (cos(πt) − 1) / t² in t², for |t| ≤ 1/2.
    const COSINE: &[f64];
}

impl Format for f32 {
    const MANTISSA: u32 = 23;
    const BIAS: u32 = 127;
    const SMALLEST: f64 = f32::MIN_POSITIVE as f64;
    const UNDERFLOW: f64 = -104.5;
    const OVERFLOW: f64 = 89.0;
    const LN_2: [f64; 2] = [0.693359375, -2.1219444005469057e-4];
    const EXP: &[f64] =
        &[5.000000014e-01, 1.666657656e-01, 4.166646398e-02, 8.363249173e-03, 1.393375389e-03];
    const LN: &[f64] = &[8.333329958e-02, 1.250239714e-02, 2.205777820e-03, 5.247568059e-04];
    const SINE: &[f64] =
        &[9.999999957e-01, -1.644933209e+00, 8.117148862e-01, -1.904420310e-01, 2.471920101e-02];
    const COSINE: &[f64] =
        &[-4.934802197e+00, 4.058711416e+00, -1.335239992e+00, 2.350745655e-01, -2.462750588e-02];
}

impl Format for f64 {
    const MANTISSA: u32 = 52;
    const BIAS: u32 = 1023;
    const SMALLEST: f64 = f64::MIN_POSITIVE;
    const UNDERFLOW: f64 = -746.0;
    const OVERFLOW: f64 = 710.0;
    const LN_2: [f64; 2] = [0.6931471803691238, 1.9082149292705877e-10];
    const EXP: &[f64] = &[
        0.5000000000000001,
        0.1666666666666667,
        0.04166666666662374,
        0.00833333333332607,
        0.0013888888917408333,
        0.00019841269875050602,
        2.4801520994318236e-05,
        2.7557255109098465e-06,
        2.7620231608750013e-07,
        2.5105337938760716e-08,
    ];
    const LN: &[f64] = &[
        0.08333333333333333,
        0.01250000000000466,
        0.0022321428567991454,
        0.00043402778759411647,
        8.877826705557984e-05,
        1.878122437775711e-05,
        4.063112574057095e-06,
        9.157023617116785e-07,
        1.6774877050303777e-07,
        7.713225797722385e-08,
    ];
    const SINE: &[f64] = &[
        1.0,
        -1.6449340668482264,
        0.8117424252833394,
        -0.19075182412149658,
        0.026147847805557536,
        -0.0023460808955200734,
        0.0001484278416841416,
        -6.972100313670779e-06,
        2.4503008901533465e-07,
    ];
    const COSINE: &[f64] = &[
        -4.934802200544679,
        4.058712126416736,
        -1.335262768851883,
        0.23533063027221923,
        -0.025806890026578527,
        0.0019295626566043713,
        -0.00010458287568047126,
        4.166413172508569e-06,
    ];
}
