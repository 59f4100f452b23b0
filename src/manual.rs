//! Compiles and runs the code in the manual.

macro_rules! pages {
    ($($page:ident $(- $rest:ident)*)*) => {$(
        #[doc = include_str!(concat!("../docs/", stringify!($page), $("-", stringify!($rest),)* ".md"))]
        mod $page {}
    )*};
}

pages!(tutorial rows assembly likelihood data expansion families missing mixtures models performance pictures progress records results retrieval sampling saving sequences streams tables covariates inference polca training model-format family-syntax own-family finite-z hybrid-joint scikit-learn);
