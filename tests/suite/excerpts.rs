//! The manual quotes the expansion, and the two must agree.

#[test]
fn the_walk_through_quotes_the_real_expansion() {
    let unindented = |text: &str| text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let expansion = unindented(include_str!("../../efh-compiler/snapshots/gaussian_bernoulli.expanded.rs"));
    let page = include_str!("../../docs/expansion.md");
    let excerpts: Vec<_> =
        page.split("```rs\n").skip(1).filter_map(|rest| rest.split_once("\n```")).collect();
    assert!(!excerpts.is_empty());
    for (excerpt, _) in excerpts {
        assert!(expansion.contains(&unindented(excerpt)), "not in the expansion:\n{excerpt}");
    }
}
