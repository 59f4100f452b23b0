//! The reference families that are not built in, declared as a user would.

efh::family! {
    pub Rayleigh {
        support: x in positive,
        statistics: { a: x * x },
        log_base: ln(x),
        domain: a < 0,
        log_partition: -ln(-2 * a),
        sample: sqrt(ln(uniform()) / a),
    }
}

efh::family! {
    pub InverseGaussian {
        support: x in positive,
        statistics: { a: x, b: 1 / x },
        log_base: -(3 * ln(x) + ln(2 * pi)) / 2,
        domain: a < 0 && b < 0,
        log_partition: -2 * sqrt(a * b) - ln(-2 * b) / 2,
        terms: { centre: sqrt(b / a), shape: -2 * b },
        from_terms: { a: -shape / (2 * centre * centre), b: -shape / 2 },
        // shape (x − centre)² / (centre² x) is a squared normal. A coin chooses between its two roots.
        sample: {
            let w = centre * powi(normal(), 2) / (2 * shape);
            let ratio = 1 + w + sqrt(w * (w + 2));
            if uniform() * (1 + ratio) < 1 { centre * ratio } else { centre / ratio }
        },
    }
}

efh::family! {
    pub ConwayMaxwell {
        support: x in 0..=20,
        statistics: { a: x, b: ln_gamma(x + 1) },
        couple: [a],
    }
}

#[test]
fn they_agree_with_their_definitions() -> efh::Result<()> {
    Rayleigh::verify()?;
    InverseGaussian::verify()?;
    ConwayMaxwell::verify()
}
