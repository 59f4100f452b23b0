//! The choice of an instruction set at run time.

#[cfg(target_arch = "x86_64")]
use super::avx512::Avx512;

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub lanes: fearless_simd::Level,
    #[cfg(target_arch = "x86_64")]
    pub avx512: Option<Avx512>,
}

impl Level {
    /// The best one.
    #[inline]
    pub fn best() -> Self {
        static BEST: std::sync::LazyLock<Level> =
            std::sync::LazyLock::new(|| levels().pop().expect("there is a baseline"));
        *BEST
    }

    /// Whether a line takes only one register.
    pub fn is_wide(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.avx512.is_some();
        #[cfg(not(target_arch = "x86_64"))]
        false
    }
}

/// Every instruction set that has code of its own and that this processor has, the best last.
pub fn levels() -> Vec<Level> {
    let best = fearless_simd::Level::new();
    #[cfg(target_arch = "x86_64")]
    {
        let narrow =
            [best.as_sse2().map(fearless_simd::Level::Sse2), best.as_avx2().map(fearless_simd::Level::Avx2)];
        let wide = Avx512::detect(best).map(|avx512| Level { lanes: best, avx512: Some(avx512) });
        narrow.into_iter().flatten().map(|lanes| Level { lanes, avx512: None }).chain(wide).collect()
    }
    #[cfg(not(target_arch = "x86_64"))]
    vec![Level { lanes: best }]
}

/// `on_lanes!(simd => expression)` evaluates the expression with the best instruction set for vectors of eight lanes.
///
/// Unlike `dispatch!`, it makes only two copies on x86, AVX2 and the baseline, because each copy costs
/// build time. The expression is the body of a closure.
#[doc(hidden)]
#[macro_export]
macro_rules! __on_lanes {
    ($simd:pat => $body:expr) => {
        $crate::numeric::on_lanes!(@at ::fearless_simd::Level::new(), $simd => $body)
    };
    (@with $token:ident, $simd:pat => $body:expr) => {{
        let $simd = $token;
        ::fearless_simd::Simd::vectorize($token, #[inline(always)] || $body)
    }};
    (@at $level:expr, $simd:pat => $body:expr) => {{
        let level: ::fearless_simd::Level = $level;
        #[cfg(target_arch = "x86_64")]
        let result = match (level.as_avx2(), level.as_sse2()) {
            (Some(avx2), _) => $crate::numeric::on_lanes!(@with avx2, $simd => $body),
            (None, Some(sse2)) => $crate::numeric::apart(|| $crate::numeric::on_lanes!(@with sse2, $simd => $body)),
            (None, None) => unreachable!("every x86-64 processor has SSE2"),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = ::fearless_simd::dispatch!(level, $simd => $body);
        result
    }};
    ($level:expr, $simd:pat => $body:expr) => {
        $crate::numeric::on_lanes!(@at $level.lanes, $simd => $body)
    };
}

/// `on_lines!(level, registers => expression)` is the same for [lines](super::Line), with a copy for AVX-512 too.
#[doc(hidden)]
#[macro_export]
macro_rules! __on_lines {
    ($level:expr, $registers:pat => $body:expr) => {
        'lines: {
            let level: $crate::numeric::Level = $level;
            #[cfg(target_arch = "x86_64")]
            if let Some(avx512) = level.avx512 {
                let $registers = avx512;
                let result = avx512.vectorize(#[inline(always)] || $body);
                break 'lines result;
            }
            let result = $crate::numeric::on_lanes!(level, $registers => $body);
            break 'lines result;
        }
    };
}

/// Keeps the baseline's copy out of the function that chooses, whose prologue a single row would notice.
#[inline(never)]
pub fn apart<R>(work: impl FnOnce() -> R) -> R {
    work()
}
