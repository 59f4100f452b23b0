//! Orders formulas into single operations, shared across all the outputs of a function.
//!
//! A product is written in the named products that divide it. That is what a reader expects, and it keeps
//! intermediate values at the scale of the answer: `mean_x * theta_2`, where θ₂² would overflow.

use std::collections::{BTreeMap, HashMap};

use crate::algebra::{Code, Comparison, Draw, Graph, Id, Node, Number, Primitive, Symbol};

/// One operation. Operands are the positions of earlier steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// The bits of an `f64`.
    Literal(u64),
    Symbol(Symbol),
    Negate(usize),
    Binary(Operator, [usize; 2]),
    Call(Primitive, Vec<usize>),
    Select(Comparison, [usize; 4]),
    Draw(Draw, usize, Vec<usize>),
    /// A serial number, and the body.
    Loop(usize, usize),
    Retry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Step {
    pub fn operands(&self) -> &[usize] {
        match self {
            Self::Literal(_) | Self::Symbol(_) | Self::Retry => &[],
            Self::Negate(operand) | Self::Loop(_, operand) => std::slice::from_ref(operand),
            Self::Binary(_, operands) => operands,
            Self::Call(_, operands) | Self::Draw(_, _, operands) => operands,
            Self::Select(_, operands) => operands,
        }
    }
}

#[derive(Default)]
pub struct Program {
    pub steps: Vec<Step>,
    pub names: BTreeMap<usize, String>,
    pub outputs: Vec<usize>,
}

impl Program {
    pub fn new(graph: &Graph, names: &[(String, Id)], outputs: &[Id]) -> Self {
        let mut builder = Builder {
            graph: graph.clone(),
            names,
            program: Self::default(),
            positions: HashMap::new(),
            done: HashMap::new(),
        };
        let outputs = outputs.iter().map(|&output| builder.node(output)).collect();
        Self { outputs, ..builder.program }
    }
}

struct Builder<'a> {
    graph: Graph,
    names: &'a [(String, Id)],
    program: Program,
    positions: HashMap<Step, usize>,
    done: HashMap<Id, usize>,
}

/// A constant times and over some steps.
struct Monomial {
    scale: f64,
    above: Vec<usize>,
    below: Vec<usize>,
}

impl Builder<'_> {
    fn push(&mut self, step: Step) -> usize {
        *self.positions.entry(step).or_insert_with_key(|step| {
            self.program.steps.push(step.clone());
            self.program.steps.len() - 1
        })
    }

    fn literal(&mut self, value: f64) -> usize {
        self.push(Step::Literal(value.to_bits()))
    }

    fn binary(&mut self, operator: Operator, left: usize, right: usize) -> usize {
        self.push(Step::Binary(operator, [left, right]))
    }

    fn node(&mut self, id: Id) -> usize {
        if let Some(&position) = self.done.get(&id) {
            return position;
        }
        if let Some(value) = self.graph.constant_value(id) {
            return self.literal(value);
        }
        let name = self.names.iter().find(|named| named.1 == id).map(|named| &named.0);
        let position = match self.graph[id].clone() {
            Node::Symbol(symbol) => self.push(Step::Symbol(symbol)),
            Node::Call(primitive, arguments) if let Code::Formula(formula) = primitive.entry().code => {
                let expanded = formula(&mut self.graph, &arguments);
                self.node(expanded)
            }
            Node::Call(primitive, arguments) => {
                let arguments = arguments.into_iter().map(|argument| self.node(argument)).collect();
                self.push(Step::Call(primitive, arguments))
            }
            Node::Select(comparison, operands) => {
                let operands = operands.map(|operand| self.node(operand));
                self.push(Step::Select(comparison, operands))
            }
            Node::Draw(draw, serial, parameters) => {
                let parameters = parameters.into_iter().map(|parameter| self.node(parameter)).collect();
                self.push(Step::Draw(draw, serial, parameters))
            }
            Node::Loop(serial, body) => {
                let body = self.node(body);
                self.push(Step::Loop(serial, body))
            }
            Node::Retry => self.push(Step::Retry),
            // A named product is written in smaller ones only, so that no two are written in each other.
            _ => self.sum(id, if name.is_some() { self.size(id).unwrap_or(u32::MAX) } else { u32::MAX }),
        };
        if let Some(name) = name {
            self.program.names.entry(position).or_insert_with(|| name.clone());
        }
        self.done.insert(id, position);
        position
    }

    /// The number of factors, if the node is a multiple of a product.
    fn size(&self, id: Id) -> Option<u32> {
        let (_, factors) = self.graph.as_product(id);
        (!matches!(factors[..], [] | [(_, 1)]))
            .then(|| factors.iter().map(|factor| factor.1.unsigned_abs()).sum())
    }

    fn sum(&mut self, id: Id, size_limit: u32) -> usize {
        let (constant, terms) = self.graph.as_sum(id);
        let (mut constant, mut monomials) = (constant.value(), Vec::new());
        for (term, coefficient) in terms {
            match self.graph.constant_value(term) {
                Some(value) => constant += value * coefficient.value(),
                None => monomials.push(self.monomial(term, coefficient, size_limit)),
            }
        }
        if constant != 0.0 {
            monomials.push(Monomial { scale: constant, above: Vec::new(), below: Vec::new() });
        }
        monomials.sort_by_key(|monomial| monomial.scale < 0.0);

        // (u − v) / 3 keeps the accuracy of the difference, and u / 3 − v / 3 does not.
        let first = monomials[0].scale.abs();
        let shared = monomials.len() > 1 && monomials.iter().all(|monomial| monomial.scale.abs() == first);
        let common = if shared { first } else { 1.0 };
        let mut total = self.multiply_out(&monomials[0], monomials[0].scale / common);
        for monomial in &monomials[1..] {
            let term = self.multiply_out(monomial, monomial.scale.abs() / common);
            total = self.binary(
                if monomial.scale < 0.0 { Operator::Subtract } else { Operator::Add },
                total,
                term,
            );
        }
        self.scaled(total, common)
    }

    fn monomial(&mut self, id: Id, mut coefficient: Number, size_limit: u32) -> Monomial {
        let mut factors: BTreeMap<Id, i32> = self.graph.as_product(id).1.into_iter().collect();
        let mut divisors: Vec<(u32, Id)> =
            self.names.iter().filter_map(|named| Some((self.size(named.1)?, named.1))).collect();
        divisors.retain(|&(size, id)| size < size_limit && self.graph.constant_value(id).is_none());
        divisors.sort_by_key(|divisor| std::cmp::Reverse(divisor.0));

        let (mut above, mut below, mut scale) = (Vec::new(), Vec::new(), 1.0);
        for (_, divisor) in divisors {
            let (multiple, parts) = self.graph.as_product(divisor);
            while parts.iter().all(|(base, power)| factors.get(base).is_some_and(|held| held / power >= 1)) {
                parts.iter().for_each(|&(base, power)| *factors.entry(base).or_default() -= power);
                coefficient = coefficient * multiple.power(-1);
                above.push(self.node(divisor));
            }
        }
        for (base, power) in factors.into_iter().filter(|factor| factor.1 != 0) {
            if let Some(value) = self.graph.constant_value(base) {
                scale *= value.powi(power);
            } else {
                let side = if power > 0 { &mut above } else { &mut below };
                side.extend(std::iter::repeat_n(self.node(base), power.unsigned_abs() as usize));
            }
        }
        Monomial { scale: scale * coefficient.value(), above, below }
    }

    /// Divides by one factor at a time, since their product may overflow where the quotient does not.
    fn multiply_out(&mut self, monomial: &Monomial, scale: f64) -> usize {
        let product = monomial
            .above
            .iter()
            .copied()
            .reduce(|product, factor| self.binary(Operator::Multiply, product, factor));
        let numerator = match product {
            Some(product) => self.scaled(product, scale),
            None => self.literal(scale),
        };
        monomial
            .below
            .iter()
            .fold(numerator, |quotient, &factor| self.binary(Operator::Divide, quotient, factor))
    }

    fn scaled(&mut self, step: usize, scale: f64) -> usize {
        if scale == 1.0 {
            step
        } else if scale == -1.0 {
            self.push(Step::Negate(step))
        } else {
            let scale = self.literal(scale);
            self.binary(Operator::Multiply, step, scale)
        }
    }
}
