//! The choice of an instruction set at run time.

/// `on_lanes!(simd => expression)` evaluates the expression with the best instruction set at hand.
///
/// Unlike `dispatch!`, it makes only two copies on x86, AVX2 and the baseline, because each copy costs
/// build time. The expression is the body of a closure.
#[doc(hidden)]
#[macro_export]
macro_rules! __on_lanes {
    ($simd:pat => $body:expr) => {
        $crate::numeric::on_lanes!(::fearless_simd::Level::new(), $simd => $body)
    };
    (@with $token:ident, $simd:pat => $body:expr) => {{
        let $simd = $token;
        ::fearless_simd::Simd::vectorize($token, #[inline(always)] || $body)
    }};
    ($level:expr, $simd:pat => $body:expr) => {{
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
}

/// Keeps the baseline's copy out of the function that chooses, whose prologue a single row would notice.
#[inline(never)]
pub fn apart<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Every instruction set that this machine has, for tests to go through.
pub fn levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
        best.as_avx512().map(Level::Avx512),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [Some(best)];
    levels.into_iter().flatten().collect()
}
