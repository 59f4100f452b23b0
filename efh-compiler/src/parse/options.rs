//! The options of `#[harmonium(…)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{DeriveInput, Meta, Path, Token};

use super::tokens::{make_groups_visible, split_at_commas};
use super::{Block, FamilyUse, Layer, Record, Size, mixture};
use crate::errors::{Errors, closest, refuse, unknown};

/// Each option, with an example of its value.
const OPTIONS: [(&str, &str); 3] =
    [("visible", "Gaussian"), ("hidden", "Bernoulli"), ("crate", "path::to::efh")];

/// The option that has no value.
const IMPROPER: &str = "improper";

/// A model as written. After a mistake it holds the best guess at what was meant.
pub struct Declaration {
    pub visible: Layer,
    pub hidden: Layer,
    /// The struct's fields, if they are the visible layer.
    pub record: Option<Record>,
    /// The path of the runtime, if it is not `::efh`.
    pub runtime: Option<Path>,
    /// Z need not be finite.
    pub improper: bool,
}

/// Reads the attribute macro's own options, if any, and takes all further `#[harmonium]`s off `target`.
pub fn declaration(own: Option<TokenStream>, target: &mut DeriveInput, errors: &mut Errors) -> Declaration {
    let example = "write `#[harmonium(visible = Gaussian, hidden = Bernoulli)]`";
    let mut reader = Reader { values: Default::default(), improper: false, garbled: false, errors };
    // Where a missing layer is reported: on the whole attribute, or failing that on the macro's name.
    let mut place = None;
    own.into_iter().for_each(|options| reader.options(options));
    for attribute in target.attrs.extract_if(.., |attribute| is_named(attribute.path(), "harmonium")) {
        match &attribute.meta {
            Meta::List(list) => reader.options(list.tokens.clone()),
            other => reader.garble(other, format!("the options are missing: {example}")),
        }
        place = Some(attribute);
    }

    let Reader { values: [visible, hidden, runtime], improper, garbled, errors } = reader;
    let is_record = Record::is_meant(target, visible.is_some());
    let missing = match ((visible.is_some() || is_record).then_some(()), &hidden) {
        (None, None) => Some(format!("the model has no layers: {example}")),
        (None, _) => Some("the visible layer is missing: add one, such as `visible = Gaussian`".into()),
        (_, None) => Some("the hidden layer is missing: add one, such as `hidden = Bernoulli`".into()),
        _ => None,
    };
    if let Some(message) = missing.filter(|_| !garbled) {
        errors.add(place, message);
    }
    let (record, fields) = is_record.then(|| Record::take(target, errors)).unzip();
    if is_record && visible.is_some() {
        errors.add(&visible, "a record's fields are its visible layer: remove `visible = …`");
    }
    let mut layer =
        |tokens: Option<_>| tokens.map_or_else(Layer::unknown, |tokens| Layer::parse(tokens, errors));
    let (mut visible, mut hidden) = (fields.unwrap_or_else(|| layer(visible)), layer(hidden));
    mixture::expand(&mut visible, &mut hidden, errors);
    let runtime = runtime.and_then(|tokens| {
        let path = Path::parse_mod_style.parse2(tokens.clone());
        path.map_err(|_| errors.add(tokens, "expected a path without quotes, such as `crate = my_efh`")).ok()
    });
    Declaration { visible, hidden, record, runtime, improper }
}

/// The input of `compiled_family!`, as a declaration with one block: a family, and then perhaps `crate = path`.
pub fn lone_family(tokens: TokenStream) -> syn::Result<Declaration> {
    let mut pieces = split_at_commas(make_groups_visible(tokens)).into_iter();
    let family = FamilyUse::parse(pieces.next().unwrap_or_default())?;
    let path = |input: ParseStream| {
        input.parse::<Token![crate]>()?;
        input.parse::<Token![=]>()?;
        Path::parse_mod_style(input)
    };
    let runtime = pieces.next().map(|option| path.parse2(option)).transpose()?;
    if let Some(extra) = pieces.next() {
        return refuse(extra, "expected one family, and at most `crate = path` after it");
    }
    let visible = Layer { blocks: vec![Block { family: Some(family), size: Size::AtRunTime }] };
    Ok(Declaration { visible, hidden: Layer { blocks: Vec::new() }, record: None, runtime, improper: false })
}

struct Reader<'a> {
    values: [Option<TokenStream>; OPTIONS.len()],
    improper: bool,
    /// Something was unreadable, and may have been the layer that now seems to be missing.
    garbled: bool,
    errors: &'a mut Errors,
}

impl Reader<'_> {
    fn options(&mut self, tokens: TokenStream) {
        for option in split_at_commas(make_groups_visible(tokens)) {
            self.option(&option.into_iter().collect::<Vec<_>>());
        }
    }

    fn option(&mut self, tokens: &[TokenTree]) {
        let whole: TokenStream = tokens.iter().cloned().collect();
        let [TokenTree::Ident(key), rest @ ..] = tokens else {
            return self.garble(whole, "expected an option, such as `visible = Gaussian`");
        };
        let (written, names) = (key.to_string(), OPTIONS.map(|option| option.0));
        if closest(&written, &[IMPROPER]).is_some() {
            return self.improper(key, rest);
        }
        let meant = closest(&written, &names);
        if meant != Some(&written) {
            self.garble(key, unknown("option", &written, &[&names[..], &[IMPROPER]].concat()));
        }
        let Some(index) = names.iter().position(|&name| Some(name) == meant) else { return };
        let (name, example) = OPTIONS[index];
        let value = match rest {
            [equals, value @ ..] if is_equals(equals) && !value.is_empty() => value,
            _ if written != name => return,
            _ => {
                return self
                    .garble(whole, format!("`{name}` needs `=` and a value, such as `{name} = {example}`"));
            }
        };
        if let Some(next) = value.windows(2).position(|pair| is_equals(&pair[1])).filter(|&next| next > 0) {
            self.errors.add(&value[next], format!("write a comma before `{}`", value[next]));
            self.option(&tokens[..next + 2]);
            return self.option(&value[next..]);
        }
        match &mut self.values[index] {
            slot @ None => *slot = Some(value.iter().cloned().collect()),
            Some(_) if written != name => {}
            Some(_) if name == "crate" => self.errors.add(key, "`crate` is given twice: remove one"),
            Some(_) => {
                let remedy = format!("remove one, or join the blocks as `{name} = (Gaussian, Bernoulli)`");
                self.garble(key, format!("`{name}` is given twice: {remedy}"));
            }
        }
    }

    fn improper(&mut self, key: &syn::Ident, rest: &[TokenTree]) {
        if key != IMPROPER {
            self.errors.add(key, unknown("option", &key.to_string(), &[IMPROPER]));
        } else if let Some(extra) = rest.first() {
            self.garble(extra, "`improper` takes no value: write it alone, between commas");
        } else if self.improper {
            self.errors.add(key, "`improper` is given twice: remove one");
        }
        self.improper = true;
    }

    fn garble(&mut self, tokens: impl ToTokens, message: impl std::fmt::Display) {
        self.garbled = true;
        self.errors.add(tokens, message);
    }
}

/// Takes `Harmonium` out of the target's derives, which would otherwise compile the model a second time.
pub fn remove_derive(target: &mut DeriveInput) {
    for attribute in &mut target.attrs {
        if let Meta::List(list) = &mut attribute.meta
            && is_named(&list.path, "derive")
            && let Ok(derives) = list.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)
        {
            let others = derives.iter().filter(|path| !is_named(path, "Harmonium"));
            list.tokens = others.map(|path| quote::quote!(#path,)).collect();
        }
    }
}

fn is_named(path: &Path, name: &str) -> bool {
    path.segments.last().is_some_and(|segment| segment.ident == name)
}

fn is_equals(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == '=')
}

impl Declaration {
    /// The blocks in written order, visible first.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.visible.blocks.iter().chain(&self.hidden.blocks)
    }
}
