struct Digits;
const _: () = {
    mod derived {
        pub const EXPLANATION: &str = r"`Digits` has Gaussian(3 stats) visible and Bernoulli hidden units.

```text
Energy, where p(x, h) = exp(−E(x, h)) / Z
  E(x, h) = −(Σ θ₁ + θ₂·x + θ₃·x² + λ·h + x·W(x, h) h)
Shifted parameters
  θ̂₂ = θ₂ + W(x, h) h
  θ̂₃ = θ₃
  λ̂  = λ + W(x, h)ᵀ x
Conditional of each unit of x given h: Gaussian(3 stats)
  A(θ̂₂, θ̂₃)   = ln(−π / θ̂₃) / 2 − θ̂₂² / (4 θ̂₃)
  E[x | h]    = ∂A/∂θ̂₂ = −θ̂₂ / (2 θ̂₃)
  E[x² | h]   = ∂A/∂θ̂₃ = θ̂₂² / (4 θ̂₃²) − 1 / (2 θ̂₃)
  a draw of x = sqrt(−1 / (2 θ̂₃)) normal() − θ̂₂ / (2 θ̂₃)
Conditional of each unit of h given x: Bernoulli
  B(λ̂)        = softplus(λ̂)
  E[h | x]    = ∂B/∂λ̂ = sigmoid(λ̂)
  a draw of h = (1 if uniform() < sigmoid(λ̂), else 0)
Marginals
  ln p(x) = Σ θ₁ + θ₂·x + θ₃·x² + Σ B(λ̂) − ln Z
  ln p(h) = λ·h + Σ θ₁ + Σ A(θ̂₂, θ̂₃) − ln Z
Learning rules: the gradient of ln p(x), where ⟨·⟩ is the model's mean
  ∂θ₁      = 1 − ⟨1⟩ = 0, so it is not learned: θ₁ = −A at the unshifted parameters
  ∂θ₂      = x − ⟨x⟩
  ∂θ₃      = x² − ⟨x²⟩
  ∂λ       = E[h | x] − ⟨E[h | x]⟩
  ∂W(x, h) = x E[h | x]ᵀ − ⟨x E[h | x]ᵀ⟩
Live blocks of W:   W(x, h)
Absent blocks of W: W(1, h), W(x², h)
Constraints
  θ₃ < 0
```";
        use ::efh::codegen::*;
        pub struct Functions;
        impl RowFunctions for Functions {
            /// λ̂        = λ + W(x, h)ᵀ x
            /// E[h | x] = ∂B/∂λ̂ = sigmoid(λ̂)
            fn hidden_given_visible<T: Float>(
                p: &Parameters<T>,
                f: &[T],
                lambda_hat: &mut [T],
                mut out: Output<T>,
            ) {
                let [x, _] = p.visible.runs(0);
                let [h] = p.hidden.runs(0);
                lambda_hat.copy_from_slice(&p.hidden.bias);
                shift(lambda_hat, p.w_block(x, h).transposed(), f);
                out.take(H, p.hidden.block(0), lambda_hat);
            }
            /// θ̂₂        = θ₂ + W(x, h) h
            /// θ̂₃        = θ₃
            /// E[x | h]  = ∂A/∂θ̂₂ = −θ̂₂ / (2 θ̂₃)
            /// E[x² | h] = ∂A/∂θ̂₃ = θ̂₂² / (4 θ̂₃²) − 1 / (2 θ̂₃)
            fn visible_given_hidden<T: Float>(
                p: &Parameters<T>,
                g: &[T],
                theta_hat: &mut [T],
                mut out: Output<T>,
            ) {
                let [x, _] = p.visible.runs(0);
                let [h] = p.hidden.runs(0);
                theta_hat.copy_from_slice(&p.visible.bias);
                shift(theta_hat, p.w_block(x, h), g);
                out.take(X, p.visible.block(0), theta_hat);
            }
            /// F(x) = −(Σ θ₁ + θ₂·x + θ₃·x² + Σ B(λ̂))
            fn free_energy<T: Float>(
                p: &Parameters<T>,
                _x: &[f64],
                f: &[T],
                lambda_hat: &mut [T],
            ) -> f64 {
                Self::hidden_given_visible(p, f, lambda_hat, Output::Nothing);
                let mut sum = dot(&p.visible.bias, f);
                add_log_partition(&mut sum, H, p.hidden.block(0), lambda_hat);
                -sum
            }
            /// ∂θ₂ += weight · x
            /// ∂θ₃ += weight · x²
            /// ∂λ += weight · h
            /// ∂W(x, h) += weight · x hᵀ
            fn add_gradient<T: Float>(
                p: &Parameters<T>,
                f: &[T],
                g: &[T],
                weight: T,
                gradient: &mut Sums<T>,
            ) {
                let [x, x_2] = p.visible.runs(0);
                let [h] = p.hidden.runs(0);
                add(&mut gradient.visible, x, weight, f);
                add(&mut gradient.visible, x_2, weight, f);
                add(&mut gradient.hidden, h, weight, g);
                add_outer(&mut gradient.cross, [x, h], weight, f, g);
            }
        }
        pub type Visible = Scalars<VisibleGaussian, 2>;
        const X: Scalars<VisibleGaussian, 2> = Scalars(VisibleGaussian);
        /// One visible unit: Gaussian(3 stats).
        #[derive(Clone, Copy, Default)]
        pub struct VisibleGaussian;
        impl ScalarFamily<2> for VisibleGaussian {
            const IDENTITY: Option<usize> = Some(0);
            fn family(self) -> Family {
                Family {
                    name: "Gaussian(3 stats)".into(),
                    support: Support::Reals(Interval::ALL),
                    statistics: [
                        Statistic {
                            formula: "x",
                            source: "x",
                            form: Form::Identity,
                            range: Interval::ALL,
                            domain: Interval::ALL,
                            tail: Tail::Gaussian {
                                square_is_coupled: false,
                            },
                            coupled: true,
                        },
                        Statistic {
                            formula: "x²",
                            source: "x * x",
                            form: Form::Square,
                            range: Interval(0.0, f64::INFINITY),
                            domain: Interval(f64::NEG_INFINITY, 0.0),
                            tail: Tail::Heavier,
                            coupled: false,
                        },
                    ]
                        .into(),
                    has_constant: true,
                    terms: &["mean", "std_dev"],
                    gaussian_tail: Some(0.0),
                    quadratic: true,
                    has_origin: true,
                    kernel: Kernel::Dense,
                    order: Order::None,
                }
            }
            /// f(x) = [x, x²]
            #[inline(always)]
            fn statistics<R: Real>(self, x: R) -> [R; 2] {
                [x, x * x]
            }
            /// A(θ̂₂, θ̂₃) = ln(−π / θ̂₃) / 2 − θ̂₂² / (4 θ̂₃)
            #[inline(always)]
            fn log_partition<R: Real>(self, [theta_2, theta_3]: [R; 2]) -> R {
                let variance = theta_2.constant(-0.5) / theta_3;
                let mean_x = variance * theta_2;
                (mean_x * theta_2 + (variance * ::core::f64::consts::TAU).ln()) * 0.5
            }
            /// E[x | h]  = ∂A/∂θ̂₂ = −θ̂₂ / (2 θ̂₃)
            /// E[x² | h] = ∂A/∂θ̂₃ = θ̂₂² / (4 θ̂₃²) − 1 / (2 θ̂₃)
            #[inline(always)]
            fn mean<R: Real>(self, [theta_2, theta_3]: [R; 2]) -> [R; 2] {
                let variance = theta_2.constant(-0.5) / theta_3;
                let mean_x = variance * theta_2;
                [mean_x, variance + mean_x * mean_x]
            }
            /// Cov[x, x | h]   = ∂²A/∂θ̂₂∂θ̂₂ = −1 / (2 θ̂₃)
            /// Cov[x, x² | h]  = ∂²A/∂θ̂₂∂θ̂₃ = θ̂₂ / (2 θ̂₃²)
            /// Cov[x², x² | h] = ∂²A/∂θ̂₃∂θ̂₃ = 1 / (2 θ̂₃²) − θ̂₂² / (2 θ̂₃³)
            #[inline(always)]
            fn covariance(self, [theta_2, theta_3]: [f64; 2]) -> [[f64; 2]; 2] {
                let variance = -0.5 / theta_3;
                let mean_x = variance * theta_2;
                let product = mean_x * variance * 2.0;
                [
                    [variance, product],
                    [
                        product,
                        variance * variance * 2.0 + mean_x * mean_x * variance * 4.0,
                    ],
                ]
            }
            /// a draw of x = sqrt(−1 / (2 θ̂₃)) normal() − θ̂₂ / (2 θ̂₃)
            #[inline(always)]
            fn draw<R: Real>(
                self,
                eta: [R; 2],
                draws: &mut impl Draws<R>,
            ) -> (R, [R; 2]) {
                let [theta_2, theta_3] = eta;
                let variance = theta_2.constant(-0.5) / theta_3;
                let mean_x = variance * theta_2;
                let std_dev = variance.sqrt();
                let normal = draws.normal();
                let x = mean_x + std_dev * normal;
                (x, [x, x * x])
            }
            /// θ̂₂ = E[x] / (E[x²] − E[x]²)
            /// θ̂₃ = −1 / (2 E[x²] − 2 E[x]²)
            #[inline(always)]
            fn from_moments(
                self,
                [mean_x,
                mean_x_squared,
                ]: [f64; 2],
            ) -> Option<[f64; 2]> {
                let variance = mean_x_squared - mean_x * mean_x;
                Some([mean_x / variance, -1.0 / (variance * 2.0)])
            }
            /// mean    = −θ̂₂ / (2 θ̂₃)
            /// std_dev = sqrt(−1 / (2 θ̂₃))
            #[inline(always)]
            fn terms(self, [theta_2, theta_3]: [f64; 2]) -> [f64; 2] {
                let variance = -0.5 / theta_3;
                let mean_x = variance * theta_2;
                let std_dev = variance.sqrt();
                [mean_x, std_dev]
            }
            /// θ̂₂ = mean / std_dev²
            /// θ̂₃ = −1 / (2 std_dev²)
            #[inline(always)]
            fn from_terms(self, [mean, std_dev]: [f64; 2]) -> Option<[f64; 2]> {
                Some([mean / std_dev / std_dev, -0.5 / std_dev / std_dev])
            }
        }
        pub type Hidden = Scalars<HiddenBernoulli, 1>;
        const H: Scalars<HiddenBernoulli, 1> = Scalars(HiddenBernoulli);
        /// One hidden unit: Bernoulli.
        #[derive(Clone, Copy, Default)]
        pub struct HiddenBernoulli;
        impl ScalarFamily<1> for HiddenBernoulli {
            const IDENTITY: Option<usize> = Some(0);
            fn family(self) -> Family {
                Family {
                    name: "Bernoulli".into(),
                    support: Support::List(&[0.0, 1.0]),
                    statistics: [
                        Statistic {
                            formula: "h",
                            source: "x",
                            form: Form::Identity,
                            range: Interval(0.0, 1.0),
                            domain: Interval::ALL,
                            tail: Tail::Bounded,
                            coupled: true,
                        },
                    ]
                        .into(),
                    has_constant: false,
                    terms: &["probability"],
                    gaussian_tail: None,
                    quadratic: false,
                    has_origin: false,
                    kernel: Kernel::RowSums,
                    order: Order::None,
                }
            }
            /// g(h) = [h]
            #[inline(always)]
            fn statistics<R: Real>(self, h: R) -> [R; 1] {
                [h]
            }
            /// B(λ̂) = softplus(λ̂)
            #[inline(always)]
            fn log_partition<R: Real>(self, [lambda]: [R; 1]) -> R {
                lambda.softplus()
            }
            /// E[h | x] = ∂B/∂λ̂ = sigmoid(λ̂)
            #[inline(always)]
            fn mean<R: Real>(self, [lambda]: [R; 1]) -> [R; 1] {
                [lambda.sigmoid()]
            }
            /// Cov[h, h | x] = ∂²B/∂λ̂∂λ̂ = sigmoid(λ̂) sigmoid(−λ̂)
            #[inline(always)]
            fn covariance(self, [lambda]: [f64; 1]) -> [[f64; 1]; 1] {
                let mean_h = lambda.sigmoid();
                [[mean_h * (-lambda).sigmoid()]]
            }
            /// a draw of h = (1 if uniform() < sigmoid(λ̂), else 0)
            #[inline(always)]
            fn draw<R: Real>(
                self,
                eta: [R; 1],
                draws: &mut impl Draws<R>,
            ) -> (R, [R; 1]) {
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
            fn from_moments(self, [mean_h]: [f64; 1]) -> Option<[f64; 1]> {
                Some([mean_h.ln() - (-mean_h).ln_1p()])
            }
            /// probability = sigmoid(λ̂)
            #[inline(always)]
            fn terms(self, [lambda]: [f64; 1]) -> [f64; 1] {
                [lambda.sigmoid()]
            }
            /// λ̂ = ln(probability) − ln_1p(−probability)
            #[inline(always)]
            fn from_terms(self, [probability]: [f64; 1]) -> Option<[f64; 1]> {
                Some([probability.ln() - (-probability).ln_1p()])
            }
        }
    }
    impl ::efh::Harmonium for Digits {
        type Visible = derived::Visible;
        type Hidden = derived::Hidden;
        type Functions = derived::Functions;
        type Sizes = (::efh::codegen::Count, ::efh::codegen::Count);
        type Storage<T: ::efh::codegen::Float> = T;
        const NAME: &'static str = "Digits";
        const VISIBLE: &'static [::efh::codegen::Size] = &[
            ::efh::codegen::Size::AT_RUN_TIME,
        ];
        const HIDDEN: &'static [::efh::codegen::Size] = &[
            ::efh::codegen::Size::AT_RUN_TIME,
        ];
        const EXPLANATION: &'static str = derived::EXPLANATION;
    }
    let _ = <Digits as ::efh::Harmonium>::VISIBLE;
    let _ = <Digits as ::efh::Harmonium>::HIDDEN;
};
