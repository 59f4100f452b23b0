//! Every built-in family, compiled in, with its default coupling and with `couple = all`.

use efh::{CompiledFamily, Error, ErrorKind, Result, compiled_family};

/// The family with this full name, in which W touches these statistics.
pub fn find(name: &str, coupled: &[bool]) -> Result<CompiledFamily> {
    let refuse = |cause: String, remedy| Error::new(ErrorKind::Unavailable, cause, remedy);
    let (stem, inside) = name.strip_suffix(')').and_then(|rest| rest.split_once('(')).unwrap_or((name, ""));
    let number = || {
        let digits = inside.replace([' ', '_'], "");
        digits
            .parse::<f64>()
            .map_err(|_| refuse(format!("{name} has no plain number as its argument"), "write one"))
    };
    macro_rules! either {
        ($name:ident $($count:literal $stats:ident)?) => {
            vec![compiled_family!($name($($count $stats)?))?, compiled_family!($name($($count $stats,)? couple = all))?]
        };
    }
    let variants = match (stem, inside) {
        ("Bernoulli", _) => vec![compiled_family!(Bernoulli)?],
        ("Beta", _) => vec![compiled_family!(Beta)?],
        ("Binomial", _) => vec![compiled_family!(Binomial(number()?))?],
        ("Categorical", _) => vec![compiled_family!(Categorical)?],
        ("ContinuousBernoulli", _) => vec![compiled_family!(ContinuousBernoulli)?],
        ("DRelu", _) => either!(DRelu),
        ("Empirical", _) => vec![compiled_family!(Empirical)?],
        ("Exponential", _) => vec![compiled_family!(Exponential)?],
        ("Gamma", _) => vec![compiled_family!(Gamma)?],
        ("Gaussian", "1 stat") => vec![compiled_family!(Gaussian(1 stat))?],
        ("Gaussian", "2 stats") => either!(Gaussian 2 stats),
        ("Gaussian", _) => either!(Gaussian),
        ("HurdleGamma", _) => vec![compiled_family!(HurdleGamma)?],
        ("HurdleLogNormal", _) => either!(HurdleLogNormal),
        ("HurdlePoisson", _) => vec![compiled_family!(HurdlePoisson)?],
        ("IsotropicGaussian", _) => either!(IsotropicGaussian),
        ("LogNormal", _) => either!(LogNormal),
        ("Multinomial", _) => vec![compiled_family!(Multinomial)?],
        ("MultivariateGaussian", _) => either!(MultivariateGaussian),
        ("NegativeBinomial", _) => vec![compiled_family!(NegativeBinomial(number()?))?],
        ("Ordinal", _) => vec![compiled_family!(Ordinal)?],
        ("Poisson", _) => vec![compiled_family!(Poisson)?],
        ("Spin", _) => vec![compiled_family!(Spin)?],
        ("TruncatedGaussian", _) => either!(TruncatedGaussian),
        ("VonMises", _) => vec![compiled_family!(VonMises)?],
        _ => {
            return Err(refuse(
                format!("{name} is not a built-in family"),
                "use a family of your own from Rust",
            ));
        }
    };
    let is_coupled_so =
        |family: &CompiledFamily| family.statistics.iter().map(|own| &own.coupled).eq(coupled);
    variants.into_iter().find(is_coupled_so).ok_or_else(|| {
        let cause =
            format!("the Python package has {name} only with its default coupling and with `couple = all`");
        refuse(cause, "choose one of those, or declare the model in Rust")
    })
}

/// The family as a declaration would write it. A mixture couples every statistic unless it is told otherwise.
pub fn spelling(family: &CompiledFamily, in_mixture: bool) -> String {
    let coupled = Vec::from_iter(family.statistics.iter().filter(|own| own.coupled).map(|own| own.source));
    let couple = match (coupled.len() == family.statistics.len(), in_mixture) {
        (true, false) if coupled.len() > 1 => "couple = all".into(),
        (false, true) => format!("couple = [{}]", coupled.join(", ")),
        _ => return family.name.clone(),
    };
    match family.name.strip_suffix(')') {
        Some(open) => format!("{open}, {couple})"),
        None => format!("{}({couple})", family.name),
    }
}
