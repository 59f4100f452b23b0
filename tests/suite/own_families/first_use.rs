//! A wrong family is refused when a model of it is first made, with no call of `verify`.

use efh::prelude::*;
use efh::rows::RowModel;
use efh::{Assembled, Assembly, ErrorKind, Result, compiled_family};

use crate::common::refusal;

efh::family! {
    /// `log_partition` is right up to `reach`, and the sampler is right for a `scale` of 1.
    Shifted(reach = 100, scale = 1) {
        support: x in real,
        statistics: { a: x },
        log_base: -x * x / 2 - ln(2 * pi) / 2,
        log_partition: min(a, reach) * min(a, reach) / 2,
        sample: a + scale * normal(),
    }
}

#[test]
fn h28_a_wrong_line_is_an_error_on_first_use() -> Result<()> {
    #[harmonium(visible = self::Shifted(1, 1), hidden = Bernoulli)]
    struct Wrong;

    let cause = refusal(Wrong::new(2, 2), ErrorKind::Declaration).cause().to_owned();
    assert!(cause.starts_with("`log_partition` of `Shifted(1, 1)` is wrong"), "{cause}");
    refusal(RowModel::<Wrong>::new((2, 2)), ErrorKind::Declaration);

    let hidden = |reach: f64, scale: f64| {
        let assembly = Assembly::new("Own").visible(&compiled_family!(Bernoulli)?, 1);
        Model::<Assembled>::assemble(&assembly.hidden(&compiled_family!(self::Shifted(reach, scale))?, 1))
    };
    assert!(refusal(hidden(10.0, 1.0), ErrorKind::Declaration).cause().starts_with("`log_partition`"));
    assert!(refusal(hidden(100.0, 1.2), ErrorKind::Declaration).cause().starts_with("`sample`"));
    hidden(100.0, 1.0).and(Shifted::verify())
}
