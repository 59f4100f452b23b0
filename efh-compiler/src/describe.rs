//! What the compiler finds out about a model whose families a running program names.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

use crate::derive::Derived;
use crate::errors::Errors;
use crate::model::AnyBlock;
use crate::parse::blocks::{Categories, categories};
use crate::{emit, expand, parse};

/// A model that the compiler accepts.
pub struct Description {
    /// Its mathematics.
    pub explanation: String,
    /// The visible blocks, then the hidden ones.
    pub layers: [Vec<DescribedBlock>; 2],
}

/// One of its blocks.
pub struct DescribedBlock {
    /// The family's full name, such as `Gaussian(3 stats)`.
    pub family: String,
    /// Whether W touches each statistic that has a free parameter.
    pub coupled: Vec<bool>,
    /// The k of `Categorical(k)` and its kin.
    pub categories: Option<usize>,
    /// It was written as `Mixture`.
    pub counts_components: bool,
}

/// Compiles a declaration with a block for each of these built-in families, as far as its explanation.
///
/// # Errors
/// The messages that the declaration would get from rustc.
///
/// # Panics
/// `name` is no identifier.
pub fn describe(name: &str, layers: [&[String]; 2], improper: bool) -> Result<Description, String> {
    let [visible, hidden] =
        layers.map(|families| families.iter().map(|text| family(text)).collect::<Result<Vec<_>, _>>());
    let (visible, hidden, improper) = (visible?, hidden?, improper.then(|| quote!(improper)));
    let (ident, mut errors) = (format_ident!("{name}"), Errors::default());
    let (options, mut target) = (
        quote!(visible = (#(#visible),*), hidden = (#(#hidden),*), #improper),
        syn::parse_quote!(struct #ident;),
    );
    let declaration = parse::declaration(Some(options), &mut target, &mut errors);
    let model = expand::derived(&target, &declaration, &mut errors);
    if !errors.is_empty() {
        return Err(errors.messages().join("\n"));
    }
    let layer = |written: &parse::Layer, derived: &[AnyBlock<Derived>]| {
        written
            .blocks
            .iter()
            .zip(derived)
            .map(|(written, derived)| block(written, derived))
            .collect::<Result<_, _>>()
    };
    Ok(Description {
        explanation: emit::explanation(name, &model, declaration.improper).join("\n"),
        layers: [layer(&declaration.visible, &model.visible)?, layer(&declaration.hidden, &model.hidden)?],
    })
}

fn family(text: &str) -> Result<TokenStream, String> {
    let refusal = |cause: &dyn ToString| format!("{text:?} is not a built-in family: {}", cause.to_string());
    let tokens: TokenStream = text.parse().map_err(|_| refusal(&"check its brackets and quotes"))?;
    match parse::FamilyUse::parse(tokens.clone()).map_err(|error| refusal(&error))?.path {
        Some(_) => Err(refusal(&"a family of your own needs a declaration in Rust")),
        None => Ok(tokens),
    }
}

fn block(written: &parse::Block, derived: &AnyBlock<Derived>) -> Result<DescribedBlock, String> {
    let (family, coupled) = match derived {
        AnyBlock::Scalar(block) => (&block.family.name, block.family.free().map(|own| own.coupled).collect()),
        AnyBlock::Vector(block) => {
            (&block.family.name, block.family.statistics.iter().map(|own| own.coupled).collect())
        }
    };
    let categories = match categories(written) {
        Categories::Each(count) => Some(count.to_token_stream().to_string()),
        Categories::None | Categories::Listed => None,
    };
    let number = |text: String| {
        text.parse().map_err(|_| format!("`{family}` is given `{text}`: write a whole number"))
    };
    Ok(DescribedBlock {
        family: family.clone(),
        coupled,
        categories: categories.map(number).transpose()?,
        counts_components: written.counts_components(),
    })
}
