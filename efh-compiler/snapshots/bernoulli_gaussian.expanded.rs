struct Traits;
const _: () = {
    mod derived {
        pub const EXPLANATION: &str = r"`Traits` has Bernoulli visible and Gaussian(3 stats) hidden units.

```text
Energy, where p(x, h) = exp(−E(x, h)) / Z
  E(x, h) = −(θ·x + Σ λ₁ + λ₂·h + λ₃·h² + x·W(x, h) h)
Shifted parameters
  θ̂  = θ + W(x, h) h
  λ̂₂ = λ₂ + W(x, h)ᵀ x
  λ̂₃ = λ₃
Conditional of each unit of x given h: Bernoulli
  A(θ̂)        = softplus(θ̂)
  E[x | h]    = ∂A/∂θ̂ = sigmoid(θ̂)
  a draw of x = (1 if uniform() < sigmoid(θ̂), else 0)
Conditional of each unit of h given x: Gaussian(3 stats)
  B(λ̂₂, λ̂₃)   = ln(−π / λ̂₃) / 2 − λ̂₂² / (4 λ̂₃)
  E[h | x]    = ∂B/∂λ̂₂ = −λ̂₂ / (2 λ̂₃)
  E[h² | x]   = ∂B/∂λ̂₃ = λ̂₂² / (4 λ̂₃²) − 1 / (2 λ̂₃)
  a draw of h = sqrt(−1 / (2 λ̂₃)) normal() − λ̂₂ / (2 λ̂₃)
Marginals
  ln p(x) = θ·x + Σ λ₁ + Σ B(λ̂₂, λ̂₃) − ln Z
  ln p(h) = Σ λ₁ + λ₂·h + λ₃·h² + Σ A(θ̂) − ln Z
Learning rules: the gradient of ln p(x), where ⟨·⟩ is the model's mean
  ∂θ       = x − ⟨x⟩
  ∂λ₁      = 1 − ⟨1⟩ = 0, so it is not learned: λ₁ = −B at the unshifted parameters
  ∂λ₂      = E[h | x] − ⟨E[h | x]⟩
  ∂λ₃      = E[h² | x] − ⟨E[h² | x]⟩
  ∂W(x, h) = x E[h | x]ᵀ − ⟨x E[h | x]ᵀ⟩
Live blocks of W:   W(x, h)
Absent blocks of W: W(x, 1), W(x, h²)
Constraints
  λ₃ < 0
```";
        use ::efh::codegen::*;
        pub struct Functions;
        impl RowFunctions for Functions {
            /// λ̂₂        = λ₂ + W(x, h)ᵀ x
            /// λ̂₃        = λ₃
            /// E[h | x]  = ∂B/∂λ̂₂ = −λ̂₂ / (2 λ̂₃)
            /// E[h² | x] = ∂B/∂λ̂₃ = λ̂₂² / (4 λ̂₃²) − 1 / (2 λ̂₃)
            fn hidden_given_visible<T: Float>(
                p: &Parameters<T>,
                f: &[T],
                lambda_hat: &mut [T],
                mut out: Output<T>,
            ) {
                let [x] = p.visible.runs(0);
                let [h, _] = p.hidden.runs(0);
                lambda_hat.copy_from_slice(&p.hidden.bias);
                shift(lambda_hat, p.w_block(x, h).transposed(), f);
                out.take(H, p.hidden.block(0), lambda_hat);
            }
            /// θ̂        = θ + W(x, h) h
            /// E[x | h] = ∂A/∂θ̂ = sigmoid(θ̂)
            fn visible_given_hidden<T: Float>(
                p: &Parameters<T>,
                g: &[T],
                theta_hat: &mut [T],
                mut out: Output<T>,
            ) {
                let [x] = p.visible.runs(0);
                let [h, _] = p.hidden.runs(0);
                theta_hat.copy_from_slice(&p.visible.bias);
                shift(theta_hat, p.w_block(x, h), g);
                out.take(X, p.visible.block(0), theta_hat);
            }
            /// F(x) = −(θ·x + Σ λ₁ + Σ B(λ̂₂, λ̂₃))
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
            /// ∂θ += weight · x
            /// ∂λ₂ += weight · h
            /// ∂λ₃ += weight · h²
            /// ∂W(x, h) += weight · x hᵀ
            fn add_gradient<T: Float>(
                p: &Parameters<T>,
                f: &[T],
                g: &[T],
                weight: T,
                gradient: &mut Sums<T>,
            ) {
                let [x] = p.visible.runs(0);
                let [h, h_2] = p.hidden.runs(0);
                add(&mut gradient.visible, x, weight, f);
                add(&mut gradient.hidden, h, weight, g);
                add(&mut gradient.hidden, h_2, weight, g);
                add_outer(&mut gradient.cross, [x, h], weight, f, g);
            }
        }
        pub type Visible = Scalars<VisibleBernoulli, 1>;
        const X: Scalars<VisibleBernoulli, 1> = Scalars(VisibleBernoulli);
        /// One visible unit: Bernoulli.
        #[derive(Clone, Copy, Default)]
        pub struct VisibleBernoulli;
        impl ScalarFamily<1> for VisibleBernoulli {
            const IDENTITY: Option<usize> = Some(0);
            fn family(self) -> Family {
                Family {
                    name: "Bernoulli".into(),
                    support: Support::List(&[0.0, 1.0]),
                    statistics: [
                        Statistic {
                            formula: "x",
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
            /// f(x) = [x]
            #[inline(always)]
            fn statistics<R: Real>(self, x: R) -> [R; 1] {
                [x]
            }
            /// A(θ̂) = softplus(θ̂)
            #[inline(always)]
            fn log_partition<R: Real>(self, [theta]: [R; 1]) -> R {
                theta.softplus()
            }
            /// E[x | h] = ∂A/∂θ̂ = sigmoid(θ̂)
            #[inline(always)]
            fn mean<R: Real>(self, [theta]: [R; 1]) -> [R; 1] {
                [theta.sigmoid()]
            }
            /// Cov[x, x | h] = ∂²A/∂θ̂∂θ̂ = sigmoid(θ̂) sigmoid(−θ̂)
            #[inline(always)]
            fn covariance(self, [theta]: [f64; 1]) -> [[f64; 1]; 1] {
                let mean_x = theta.sigmoid();
                [[mean_x * (-theta).sigmoid()]]
            }
            /// a draw of x = (1 if uniform() < sigmoid(θ̂), else 0)
            #[inline(always)]
            fn draw<R: Real>(
                self,
                eta: [R; 1],
                draws: &mut impl Draws<R>,
            ) -> (R, [R; 1]) {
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
            fn from_moments(self, [mean_x]: [f64; 1]) -> Option<[f64; 1]> {
                Some([mean_x.ln() - (-mean_x).ln_1p()])
            }
            /// probability = sigmoid(θ̂)
            #[inline(always)]
            fn terms(self, [theta]: [f64; 1]) -> [f64; 1] {
                [theta.sigmoid()]
            }
            /// θ̂ = ln(probability) − ln_1p(−probability)
            #[inline(always)]
            fn from_terms(self, [probability]: [f64; 1]) -> Option<[f64; 1]> {
                Some([probability.ln() - (-probability).ln_1p()])
            }
        }
        pub type Hidden = Scalars<HiddenGaussian, 2>;
        const H: Scalars<HiddenGaussian, 2> = Scalars(HiddenGaussian);
        /// One hidden unit: Gaussian(3 stats).
        #[derive(Clone, Copy, Default)]
        pub struct HiddenGaussian;
        impl ScalarFamily<2> for HiddenGaussian {
            const IDENTITY: Option<usize> = Some(0);
            fn family(self) -> Family {
                Family {
                    name: "Gaussian(3 stats)".into(),
                    support: Support::Reals(Interval::ALL),
                    statistics: [
                        Statistic {
                            formula: "h",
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
                            formula: "h²",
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
            /// g(h) = [h, h²]
            #[inline(always)]
            fn statistics<R: Real>(self, h: R) -> [R; 2] {
                [h, h * h]
            }
            /// B(λ̂₂, λ̂₃) = ln(−π / λ̂₃) / 2 − λ̂₂² / (4 λ̂₃)
            #[inline(always)]
            fn log_partition<R: Real>(self, [lambda_2, lambda_3]: [R; 2]) -> R {
                let variance = lambda_2.constant(-0.5) / lambda_3;
                let mean_h = variance * lambda_2;
                (mean_h * lambda_2 + (variance * ::core::f64::consts::TAU).ln()) * 0.5
            }
            /// E[h | x]  = ∂B/∂λ̂₂ = −λ̂₂ / (2 λ̂₃)
            /// E[h² | x] = ∂B/∂λ̂₃ = λ̂₂² / (4 λ̂₃²) − 1 / (2 λ̂₃)
            #[inline(always)]
            fn mean<R: Real>(self, [lambda_2, lambda_3]: [R; 2]) -> [R; 2] {
                let variance = lambda_2.constant(-0.5) / lambda_3;
                let mean_h = variance * lambda_2;
                [mean_h, variance + mean_h * mean_h]
            }
            /// Cov[h, h | x]   = ∂²B/∂λ̂₂∂λ̂₂ = −1 / (2 λ̂₃)
            /// Cov[h, h² | x]  = ∂²B/∂λ̂₂∂λ̂₃ = λ̂₂ / (2 λ̂₃²)
            /// Cov[h², h² | x] = ∂²B/∂λ̂₃∂λ̂₃ = 1 / (2 λ̂₃²) − λ̂₂² / (2 λ̂₃³)
            #[inline(always)]
            fn covariance(self, [lambda_2, lambda_3]: [f64; 2]) -> [[f64; 2]; 2] {
                let variance = -0.5 / lambda_3;
                let mean_h = variance * lambda_2;
                let product = mean_h * variance * 2.0;
                [
                    [variance, product],
                    [
                        product,
                        variance * variance * 2.0 + mean_h * mean_h * variance * 4.0,
                    ],
                ]
            }
            /// a draw of h = sqrt(−1 / (2 λ̂₃)) normal() − λ̂₂ / (2 λ̂₃)
            #[inline(always)]
            fn draw<R: Real>(
                self,
                eta: [R; 2],
                draws: &mut impl Draws<R>,
            ) -> (R, [R; 2]) {
                let [lambda_2, lambda_3] = eta;
                let variance = lambda_2.constant(-0.5) / lambda_3;
                let mean_h = variance * lambda_2;
                let std_dev = variance.sqrt();
                let normal = draws.normal();
                let h = mean_h + std_dev * normal;
                (h, [h, h * h])
            }
            /// λ̂₂ = E[h] / (E[h²] − E[h]²)
            /// λ̂₃ = −1 / (2 E[h²] − 2 E[h]²)
            #[inline(always)]
            fn from_moments(
                self,
                [mean_h,
                mean_h_squared,
                ]: [f64; 2],
            ) -> Option<[f64; 2]> {
                let variance = mean_h_squared - mean_h * mean_h;
                Some([mean_h / variance, -1.0 / (variance * 2.0)])
            }
            /// mean    = −λ̂₂ / (2 λ̂₃)
            /// std_dev = sqrt(−1 / (2 λ̂₃))
            #[inline(always)]
            fn terms(self, [lambda_2, lambda_3]: [f64; 2]) -> [f64; 2] {
                let variance = -0.5 / lambda_3;
                let mean_h = variance * lambda_2;
                let std_dev = variance.sqrt();
                [mean_h, std_dev]
            }
            /// λ̂₂ = mean / std_dev²
            /// λ̂₃ = −1 / (2 std_dev²)
            #[inline(always)]
            fn from_terms(self, [mean, std_dev]: [f64; 2]) -> Option<[f64; 2]> {
                Some([mean / std_dev / std_dev, -0.5 / std_dev / std_dev])
            }
        }
    }
    impl ::efh::Harmonium for Traits {
        type Visible = derived::Visible;
        type Hidden = derived::Hidden;
        type Functions = derived::Functions;
        type Sizes = (::efh::codegen::Count, ::efh::codegen::Count);
        type Storage<T: ::efh::codegen::Float> = T;
        const NAME: &'static str = "Traits";
        const VISIBLE: &'static [::efh::codegen::Size] = &[
            ::efh::codegen::Size::AT_RUN_TIME,
        ];
        const HIDDEN: &'static [::efh::codegen::Size] = &[
            ::efh::codegen::Size::AT_RUN_TIME,
        ];
        const EXPLANATION: &'static str = derived::EXPLANATION;
    }
    let _ = <Traits as ::efh::Harmonium>::VISIBLE;
    let _ = <Traits as ::efh::Harmonium>::HIDDEN;
};
