struct Mnist;
const _: () = {
    mod derived {
        use ::efh::codegen::*;
        /// One visible unit: Bernoulli.
        pub struct VisibleBernoulli;
        impl ScalarFamily<1> for VisibleBernoulli {
            const FAMILY: Family = Family {
                name: "Bernoulli",
                support: Support::List(&[0.0, 1.0]),
                statistics: &[
                    Statistic {
                        formula: "x",
                        form: Form::Identity,
                        range: Interval(0.0, 1.0),
                        domain: Interval::ALL,
                        coupled: true,
                    },
                ],
                has_constant: false,
                terms: &["probability"],
                gaussian_tail: None,
                quadratic: false,
                has_origin: false,
                kernel: Kernel::RowSums,
                lane_by_lane: false,
            };
            /// f(x) = [x]
            #[inline(always)]
            fn statistics<R: Real>(x: R) -> [R; 1] {
                [x]
            }
            /// A(θ̂) = softplus(θ̂)
            #[inline(always)]
            fn log_partition<R: Real>([theta]: [R; 1]) -> R {
                theta.softplus()
            }
            /// E[x | h] = ∂A/∂θ̂ = sigmoid(θ̂)
            #[inline(always)]
            fn mean<R: Real>([theta]: [R; 1]) -> [R; 1] {
                [theta.sigmoid()]
            }
            /// Cov[x, x | h] = ∂²A/∂θ̂∂θ̂ = sigmoid(θ̂) sigmoid(−θ̂)
            #[inline(always)]
            fn covariance([theta]: [f64; 1]) -> [[f64; 1]; 1] {
                let mean_x = theta.sigmoid();
                [[mean_x * (-theta).sigmoid()]]
            }
            /// a draw of x = (1 if uniform() < sigmoid(θ̂), else 0)
            #[inline(always)]
            fn draw<R: Real>(eta: [R; 1], draws: &mut impl Draws<R>) -> (R, [R; 1]) {
                let [theta] = eta;
                let uniform = draws.uniform();
                let mean_x = theta.sigmoid();
                let x = R::select(
                    R::below(uniform, mean_x),
                    theta.constant(1.0),
                    theta.constant(0.0),
                );
                (x, [x])
            }
            /// θ̂ = ln(E[x]) − ln_1p(−E[x])
            #[inline(always)]
            fn from_moments([mean_x]: [f64; 1]) -> Option<[f64; 1]> {
                Some([mean_x.ln() - (-mean_x).ln_1p()])
            }
            /// probability = sigmoid(θ̂)
            #[inline(always)]
            fn terms([theta]: [f64; 1]) -> [f64; 1] {
                [theta.sigmoid()]
            }
            /// θ̂ = ln(probability) − ln_1p(−probability)
            #[inline(always)]
            fn from_terms([probability]: [f64; 1]) -> Option<[f64; 1]> {
                Some([probability.ln() - (-probability).ln_1p()])
            }
        }
        /// One hidden unit: Bernoulli.
        pub struct HiddenBernoulli;
        impl ScalarFamily<1> for HiddenBernoulli {
            const FAMILY: Family = Family {
                name: "Bernoulli",
                support: Support::List(&[0.0, 1.0]),
                statistics: &[
                    Statistic {
                        formula: "h",
                        form: Form::Identity,
                        range: Interval(0.0, 1.0),
                        domain: Interval::ALL,
                        coupled: true,
                    },
                ],
                has_constant: false,
                terms: &["probability"],
                gaussian_tail: None,
                quadratic: false,
                has_origin: false,
                kernel: Kernel::RowSums,
                lane_by_lane: false,
            };
            /// g(h) = [h]
            #[inline(always)]
            fn statistics<R: Real>(h: R) -> [R; 1] {
                [h]
            }
            /// B(λ̂) = softplus(λ̂)
            #[inline(always)]
            fn log_partition<R: Real>([lambda]: [R; 1]) -> R {
                lambda.softplus()
            }
            /// E[h | x] = ∂B/∂λ̂ = sigmoid(λ̂)
            #[inline(always)]
            fn mean<R: Real>([lambda]: [R; 1]) -> [R; 1] {
                [lambda.sigmoid()]
            }
            /// Cov[h, h | x] = ∂²B/∂λ̂∂λ̂ = sigmoid(λ̂) sigmoid(−λ̂)
            #[inline(always)]
            fn covariance([lambda]: [f64; 1]) -> [[f64; 1]; 1] {
                let mean_h = lambda.sigmoid();
                [[mean_h * (-lambda).sigmoid()]]
            }
            /// a draw of h = (1 if uniform() < sigmoid(λ̂), else 0)
            #[inline(always)]
            fn draw<R: Real>(eta: [R; 1], draws: &mut impl Draws<R>) -> (R, [R; 1]) {
                let [lambda] = eta;
                let uniform = draws.uniform();
                let mean_h = lambda.sigmoid();
                let h = R::select(
                    R::below(uniform, mean_h),
                    lambda.constant(1.0),
                    lambda.constant(0.0),
                );
                (h, [h])
            }
            /// λ̂ = ln(E[h]) − ln_1p(−E[h])
            #[inline(always)]
            fn from_moments([mean_h]: [f64; 1]) -> Option<[f64; 1]> {
                Some([mean_h.ln() - (-mean_h).ln_1p()])
            }
            /// probability = sigmoid(λ̂)
            #[inline(always)]
            fn terms([lambda]: [f64; 1]) -> [f64; 1] {
                [lambda.sigmoid()]
            }
            /// λ̂ = ln(probability) − ln_1p(−probability)
            #[inline(always)]
            fn from_terms([probability]: [f64; 1]) -> Option<[f64; 1]> {
                Some([probability.ln() - (-probability).ln_1p()])
            }
        }
    }
    /// `Mnist` has Bernoulli visible and Bernoulli hidden units.
    ///
    /// ```text
    /// Energy, where p(x, h) = exp(−E(x, h)) / Z
    ///   E(x, h) = −(θ·x + λ·h + x·W(x, h) h)
    /// Shifted parameters
    ///   θ̂ = θ + W(x, h) h
    ///   λ̂ = λ + W(x, h)ᵀ x
    /// Conditional of each unit of x given h: Bernoulli
    ///   A(θ̂)        = softplus(θ̂)
    ///   E[x | h]    = ∂A/∂θ̂ = sigmoid(θ̂)
    ///   a draw of x = (1 if uniform() < sigmoid(θ̂), else 0)
    /// Conditional of each unit of h given x: Bernoulli
    ///   B(λ̂)        = softplus(λ̂)
    ///   E[h | x]    = ∂B/∂λ̂ = sigmoid(λ̂)
    ///   a draw of h = (1 if uniform() < sigmoid(λ̂), else 0)
    /// Marginals
    ///   ln p(x) = θ·x + Σ B(λ̂) − ln Z
    ///   ln p(h) = λ·h + Σ A(θ̂) − ln Z
    /// Learning rules: the gradient of ln p(x), where ⟨·⟩ is the model's mean
    ///   ∂θ       = x − ⟨x⟩
    ///   ∂λ       = E[h | x] − ⟨E[h | x]⟩
    ///   ∂W(x, h) = x E[h | x]ᵀ − ⟨x E[h | x]ᵀ⟩
    /// Live blocks of W:   W(x, h)
    /// Absent blocks of W: none
    /// Constraints
    ///   none: Z is always finite
    /// ```
    impl ::efh::Harmonium for Mnist {
        type Visible = ::efh::codegen::Scalars<derived::VisibleBernoulli, 1>;
        type Hidden = ::efh::codegen::Scalars<derived::HiddenBernoulli, 1>;
        type Sizes = ();
        type Storage<T: ::efh::codegen::Float> = T;
        const NAME: &'static str = "Mnist";
        const VISIBLE: &'static [::efh::codegen::Size] = &[
            ::efh::codegen::Size::fixed(784),
        ];
        const HIDDEN: &'static [::efh::codegen::Size] = &[
            ::efh::codegen::Size::fixed(500),
        ];
        const BARS: ::efh::codegen::Bars = ::efh::codegen::BARS;
        const EXPLANATION: &'static str = r"`Mnist` has Bernoulli visible and Bernoulli hidden units.

```text
Energy, where p(x, h) = exp(−E(x, h)) / Z
  E(x, h) = −(θ·x + λ·h + x·W(x, h) h)
Shifted parameters
  θ̂ = θ + W(x, h) h
  λ̂ = λ + W(x, h)ᵀ x
Conditional of each unit of x given h: Bernoulli
  A(θ̂)        = softplus(θ̂)
  E[x | h]    = ∂A/∂θ̂ = sigmoid(θ̂)
  a draw of x = (1 if uniform() < sigmoid(θ̂), else 0)
Conditional of each unit of h given x: Bernoulli
  B(λ̂)        = softplus(λ̂)
  E[h | x]    = ∂B/∂λ̂ = sigmoid(λ̂)
  a draw of h = (1 if uniform() < sigmoid(λ̂), else 0)
Marginals
  ln p(x) = θ·x + Σ B(λ̂) − ln Z
  ln p(h) = λ·h + Σ A(θ̂) − ln Z
Learning rules: the gradient of ln p(x), where ⟨·⟩ is the model's mean
  ∂θ       = x − ⟨x⟩
  ∂λ       = E[h | x] − ⟨E[h | x]⟩
  ∂W(x, h) = x E[h | x]ᵀ − ⟨x E[h | x]ᵀ⟩
Live blocks of W:   W(x, h)
Absent blocks of W: none
Constraints
  none: Z is always finite
```";
    }
    let _ = <Mnist as ::efh::Harmonium>::VISIBLE;
    let _ = <Mnist as ::efh::Harmonium>::HIDDEN;
};
