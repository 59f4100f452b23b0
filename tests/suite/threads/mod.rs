//! No result depends on the number of threads.

#[allow(unused_macros, unused_imports)]
mod scoring;
mod training;

#[track_caller]
fn on_any_threads<R: PartialEq + Send>(work: impl Fn() -> R + Sync) -> R {
    let [one, two, five] = [1, 2, 5].map(|count| efh::with_threads(count, &work).unwrap());
    assert!(one == two && one == five, "the result depends on the number of threads");
    one
}
