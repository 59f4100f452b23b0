//! A family's declaration, as in `family!` and `families/*.efh`.

use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Expr, Ident, Stmt, Token, Visibility, braced, bracketed, parenthesized, token};

use crate::errors::{refuse, unknown};

pub struct FamilyDeclaration {
    pub docs: Vec<Attribute>,
    pub name: Ident,
    pub constants: Vec<Ident>,
    /// For each constant, the value at which the family is checked, if it declares one.
    pub trials: Vec<Option<Expr>>,
    /// The `x` of `x in real`.
    pub variable: Ident,
    pub support: Expr,
    pub statistics: Table,
    pub log_base: Option<Expr>,
    pub domain: Option<Expr>,
    pub couple: Option<Vec<Ident>>,
    pub log_partition: Option<Expr>,
    pub sample: Option<Expr>,
    pub mean: Option<Expr>,
    pub terms: Option<Table>,
    pub from_terms: Option<Table>,
    pub from_moments: Option<Table>,
}

/// `{ let shared = …; name: formula, … }`
pub struct Table {
    pub brace: token::Brace,
    pub lets: Vec<Stmt>,
    pub rows: Vec<(Ident, Expr)>,
}

const PARTS: [&str; 11] = [
    "support",
    "statistics",
    "log_base",
    "domain",
    "couple",
    "log_partition",
    "sample",
    "mean",
    "terms",
    "from_terms",
    "from_moments",
];

impl Parse for FamilyDeclaration {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let docs = input.call(Attribute::parse_outer)?;
        input.parse::<Visibility>()?;
        let name: Ident = input.parse()?;
        let (mut constants, mut trials) = (Vec::new(), Vec::new());
        if input.peek(token::Paren) {
            let list;
            parenthesized!(list in input);
            for (constant, trial) in list.parse_terminated(constant, Token![,])? {
                if constants.contains(&constant) {
                    return refuse(&constant, format!("`{constant}` is given twice: remove or rename one"));
                }
                constants.push(constant);
                trials.push(trial);
            }
        }
        if !input.peek(token::Brace) {
            return refuse(
                name,
                "the family's lines are missing: add `{ support: …, statistics: { … }, … }`",
            );
        }

        let body;
        braced!(body in input);
        if !input.is_empty() {
            return Err(input.error("`family!` declares one family: write another `family!` for the next"));
        }
        let (mut support, mut couple) = (None, None);
        let [mut log_base, mut domain, mut log_partition, mut sample, mut mean] = [const { None }; 5];
        let [mut statistics, mut terms, mut from_terms, mut from_moments] = [const { None }; 4];
        while !body.is_empty() {
            let part: Ident = body.parse()?;
            body.parse::<Token![:]>()?;
            let formula = |slot: &mut Option<Expr>| body.parse().map(|value| slot.replace(value).is_some());
            let table = |slot: &mut Option<Table>| body.parse().map(|value| slot.replace(value).is_some());
            let repeated = match &*part.to_string() {
                "support" => {
                    support.replace((body.parse()?, body.parse::<Token![in]>()?, body.parse()?)).is_some()
                }
                "statistics" => table(&mut statistics)?,
                "log_base" => formula(&mut log_base)?,
                "domain" => formula(&mut domain)?,
                "couple" => {
                    let list;
                    bracketed!(list in body);
                    couple.replace(names(&list)?).is_some()
                }
                "log_partition" => formula(&mut log_partition)?,
                "sample" => formula(&mut sample)?,
                "mean" => formula(&mut mean)?,
                "terms" => table(&mut terms)?,
                "from_terms" => table(&mut from_terms)?,
                "from_moments" => table(&mut from_moments)?,
                other => return refuse(&part, unknown("part", other, &PARTS)),
            };
            if repeated {
                return refuse(&part, format!("`{part}` is given twice: remove one"));
            }
            if !body.is_empty() {
                body.parse::<Token![,]>()?;
            }
        }

        let Some((variable, _, support)) = support else {
            return refuse(name, "the support is missing: add one, such as `support: x in real`");
        };
        let Some(statistics) = statistics else {
            return refuse(name, "the statistics are missing: add them, such as `statistics: { a: x }`");
        };
        Ok(Self {
            docs,
            name,
            constants,
            trials,
            variable,
            support,
            statistics,
            log_base,
            domain,
            couple,
            log_partition,
            sample,
            mean,
            terms,
            from_terms,
            from_moments,
        })
    }
}

impl Parse for Table {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let body;
        let mut table = Self { brace: braced!(body in input), lets: Vec::new(), rows: Vec::new() };
        while body.peek(Token![let]) {
            table.lets.push(body.parse()?);
        }
        let row =
            |input: ParseStream| Ok((input.parse::<Ident>()?, input.parse::<Token![:]>()?, input.parse()?));
        for (name, _, formula) in body.parse_terminated(row, Token![,])? {
            if table.rows.iter().any(|row| row.0 == name) {
                return refuse(&name, format!("`{name}` is given twice: remove or rename one"));
            }
            table.rows.push((name, formula));
        }
        Ok(table)
    }
}

impl Table {
    pub fn refuse<T>(&self, message: impl std::fmt::Display) -> syn::Result<T> {
        Err(syn::Error::new(self.brace.span.join(), message))
    }
}

/// `n`, or `n = 6`.
fn constant(input: ParseStream) -> syn::Result<(Ident, Option<Expr>)> {
    let name = input.parse()?;
    Ok((name, input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?))
}

fn names(list: ParseStream) -> syn::Result<Vec<Ident>> {
    Ok(list.parse_terminated(Ident::parse, Token![,])?.into_iter().collect())
}
