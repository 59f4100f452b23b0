struct Mnist;
const _: () = {
    mod derived {
        pub const EXPLANATION: &str = r"`Mnist` has Bernoulli visible and Bernoulli hidden units.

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
                let [x] = p.visible.runs(0);
                let [h] = p.hidden.runs(0);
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
                let [h] = p.hidden.runs(0);
                theta_hat.copy_from_slice(&p.visible.bias);
                shift(theta_hat, p.w_block(x, h), g);
                out.take(X, p.visible.block(0), theta_hat);
            }
            /// F(x) = −(θ·x + Σ B(λ̂))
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
            /// ∂λ += weight · h
            /// ∂W(x, h) += weight · x hᵀ
            fn add_gradient<T: Float>(
                p: &Parameters<T>,
                f: &[T],
                g: &[T],
                weight: T,
                gradient: &mut Sums<T>,
            ) {
                let [x] = p.visible.runs(0);
                let [h] = p.hidden.runs(0);
                add(&mut gradient.visible, x, weight, f);
                add(&mut gradient.hidden, h, weight, g);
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
    impl ::efh::Harmonium for Mnist {
        type Visible = derived::Visible;
        type Hidden = derived::Hidden;
        type Functions = derived::Functions;
        type Sizes = ();
        type Storage<T: ::efh::codegen::Float> = T;
        const NAME: &'static str = "Mnist";
        const VISIBLE: &'static [::efh::codegen::Size] = &[
            ::efh::codegen::Size::fixed(784),
        ];
        const HIDDEN: &'static [::efh::codegen::Size] = &[
            ::efh::codegen::Size::fixed(500),
        ];
        const EXPLANATION: &'static str = derived::EXPLANATION;
    }
    let _ = <Mnist as ::efh::Harmonium>::VISIBLE;
    let _ = <Mnist as ::efh::Harmonium>::HIDDEN;
};
