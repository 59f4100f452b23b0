//! Compiles and runs the code in the manual.

macro_rules! pages {
    ($($page:ident $(- $rest:ident)*)*) => {$(
        #[doc = include_str!(concat!("../docs/", stringify!($page), $("-", stringify!($rest),)* ".md"))]
        mod $page {}
    )*};
}

pages!(data expansion families models records training family-syntax own-family finite-z);
