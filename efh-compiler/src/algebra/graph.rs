//! The expression graph. Sums and products are kept in a normal form, so equal formulas are one node.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Index;

use super::{Draw, Number, Primitive};

/// A node. Its operands all have smaller ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(usize);

/// A variable. The indices count a declaration's statistics, or its terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// The unit's value, x.
    Value,
    Parameter(usize),
    Moment(usize),
    Term(usize),
    /// An argument of the family whose value is known only at run time.
    Argument(usize),
    /// A random draw, and the serial number that keeps it apart from all others.
    Draw(Draw, usize),
    Summed(Summed),
}

/// What the runtime computes from a table of the support's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Summed {
    LogPartition,
    Mean(usize),
    Covariance(usize, usize),
    Sample,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Below,
    AtMost,
    Equals,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Number(Number),
    Pi,
    Symbol(Symbol),
    /// A constant plus multiples of nodes, none of which is a number or a sum.
    Sum(Number, Vec<(Id, Number)>),
    /// Powers of nodes, none of which is a number, a multiple or a product.
    Product(Vec<(Id, i32)>),
    Call(Primitive, Vec<Id>),
    /// `[left, right, yes, no]`: `yes` where `left` and `right` compare so, and `no` elsewhere.
    Select(Comparison, [Id; 4]),
    /// A random draw with a serial number, and its parameters.
    Draw(Draw, usize, Vec<Id>),
    /// The first value that a body gives. Each try makes anew the draws with a later serial number.
    Loop(usize, Id),
    /// The outcome of a try that gives no value. It stands only in the choices of a loop's body.
    Retry,
}

impl Node {
    pub fn operands(&self) -> Vec<Id> {
        match self {
            Self::Number(_) | Self::Pi | Self::Symbol(_) | Self::Retry => Vec::new(),
            Self::Loop(_, body) => vec![*body],
            Self::Sum(_, terms) => terms.iter().map(|term| term.0).collect(),
            Self::Product(factors) => factors.iter().map(|factor| factor.0).collect(),
            Self::Call(_, arguments) | Self::Draw(_, _, arguments) => arguments.clone(),
            Self::Select(_, operands) => operands.to_vec(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    ids: HashMap<Node, Id>,
    serials: usize,
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0]
    }
}

impl Graph {
    fn intern(&mut self, node: Node) -> Id {
        *self.ids.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Id(self.nodes.len() - 1)
        })
    }

    pub fn number(&mut self, number: Number) -> Id {
        self.intern(Node::Number(number))
    }

    pub fn whole(&mut self, value: i64) -> Id {
        self.number(Number::whole(value))
    }

    pub fn pi(&mut self) -> Id {
        self.intern(Node::Pi)
    }

    pub fn symbol(&mut self, symbol: Symbol) -> Id {
        self.intern(Node::Symbol(symbol))
    }

    /// A draw that is independent of every other.
    pub fn draw(&mut self, draw: Draw) -> Id {
        let serial = self.serial();
        self.symbol(Symbol::Draw(draw, serial))
    }

    /// The same for a draw that has parameters.
    pub fn draw_given(&mut self, draw: Draw, parameters: &[Id]) -> Id {
        let serial = self.serial();
        self.intern(Node::Draw(draw, serial, parameters.to_vec()))
    }

    /// A number above that of every draw and loop so far.
    pub fn serial(&mut self) -> usize {
        self.serials += 1;
        self.serials
    }

    pub fn retry(&mut self) -> Id {
        self.intern(Node::Retry)
    }

    /// A loop, whose `serial` was taken before `body` was built.
    pub fn repeat(&mut self, serial: usize, body: Id) -> Id {
        self.intern(Node::Loop(serial, body))
    }

    pub fn has_loop(&self, root: Id) -> bool {
        self.contains(root, |node| matches!(node, Node::Loop(..)))
    }

    pub fn sum(&mut self, mut constant: Number, terms: impl IntoIterator<Item = (Id, Number)>) -> Id {
        let mut merged = BTreeMap::new();
        for (id, multiple) in terms {
            let (offset, parts) = self.as_sum(id);
            constant = constant + offset * multiple;
            for (part, coefficient) in parts {
                let total = merged.entry(part).or_insert(Number::ZERO);
                *total = *total + coefficient * multiple;
            }
        }
        let terms: Vec<_> = merged.into_iter().filter(|term| term.1.value() != 0.0).collect();
        match terms[..] {
            [] => self.number(constant),
            _ if constant.value() != 0.0 => self.intern(Node::Sum(constant, terms)),
            [(only, Number::ONE)] => only,
            _ => self.intern(Node::Sum(Number::ZERO, terms)),
        }
    }

    pub fn product(&mut self, factors: impl IntoIterator<Item = (Id, i32)>) -> Id {
        let (mut coefficient, mut merged) = (Number::ONE, BTreeMap::new());
        for (id, power) in factors {
            let (multiple, parts) = self.as_product(id);
            coefficient = coefficient * multiple.power(power);
            for (base, exponent) in parts {
                *merged.entry(base).or_insert(0) += exponent * power;
            }
        }
        let factors: Vec<_> = merged.into_iter().filter(|factor| factor.1 != 0).collect();
        let product = match factors[..] {
            [] => return self.number(coefficient),
            [(only, 1)] => only,
            _ => self.intern(Node::Product(factors)),
        };
        self.scale(product, coefficient)
    }

    pub fn call(&mut self, primitive: Primitive, arguments: &[Id]) -> Id {
        let numbers: Option<Vec<f64>> =
            arguments.iter().map(|&id| Some(self.as_number(id)?.value())).collect();
        match numbers.map(|numbers| (primitive.entry().value)(&numbers)) {
            // exp(0) and ln(1) must be exact for terms to drop out.
            Some(value) if value.fract() == 0.0 && value.abs() < 1e9 => self.whole(value as i64),
            _ => self.intern(Node::Call(primitive, arguments.to_vec())),
        }
    }

    pub fn select(&mut self, comparison: Comparison, operands: [Id; 4]) -> Id {
        let [left, right, yes, no] = operands;
        match self.as_number(left).zip(self.as_number(right)) {
            Some((left, right)) if comparison.holds(left.value(), right.value()) => yes,
            None if yes != no => self.intern(Node::Select(comparison, operands)),
            _ => no,
        }
    }

    pub fn scale(&mut self, id: Id, multiple: Number) -> Id {
        self.sum(Number::ZERO, [(id, multiple)])
    }

    pub fn negate(&mut self, id: Id) -> Id {
        self.scale(id, Number::MINUS_ONE)
    }

    pub fn add(&mut self, left: Id, right: Id) -> Id {
        self.sum(Number::ZERO, [(left, Number::ONE), (right, Number::ONE)])
    }

    pub fn subtract(&mut self, left: Id, right: Id) -> Id {
        self.sum(Number::ZERO, [(left, Number::ONE), (right, Number::MINUS_ONE)])
    }

    pub fn multiply(&mut self, left: Id, right: Id) -> Id {
        self.product([(left, 1), (right, 1)])
    }

    pub fn power(&mut self, base: Id, exponent: i32) -> Id {
        self.product([(base, exponent)])
    }

    pub fn as_number(&self, id: Id) -> Option<Number> {
        if let Node::Number(number) = self[id] { Some(number) } else { None }
    }

    /// Any node, seen as a constant plus multiples.
    pub fn as_sum(&self, id: Id) -> (Number, Vec<(Id, Number)>) {
        match &self[id] {
            Node::Number(number) => (*number, Vec::new()),
            Node::Sum(constant, terms) => (*constant, terms.clone()),
            _ => (Number::ZERO, vec![(id, Number::ONE)]),
        }
    }

    /// Any node, seen as a coefficient times powers.
    pub fn as_product(&self, id: Id) -> (Number, Vec<(Id, i32)>) {
        match &self[id] {
            Node::Number(number) => (*number, Vec::new()),
            Node::Sum(Number::ZERO, terms) if terms.len() == 1 => (terms[0].1, self.as_product(terms[0].0).1),
            Node::Product(factors) => (Number::ONE, factors.clone()),
            _ => (Number::ONE, vec![(id, 1)]),
        }
    }

    /// The argument, if the node is `primitive` of one argument.
    pub fn argument_of(&self, primitive: Primitive, id: Id) -> Option<Id> {
        match &self[id] {
            Node::Call(called, arguments) if *called == primitive => Some(arguments[0]),
            _ => None,
        }
    }

    /// The nodes that `root` is made of, itself included, operands first.
    pub fn parts(&self, root: Id) -> BTreeSet<Id> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                pending.extend(self[id].operands());
            }
        }
        found
    }

    pub fn contains(&self, root: Id, wanted: impl Fn(&Node) -> bool) -> bool {
        self.parts(root).into_iter().any(|id| wanted(&self[id]))
    }

    /// Builds `root` again from the leaves up, passing each new node through `change`.
    pub fn rebuild(&mut self, root: Id, mut change: impl FnMut(&mut Self, Id) -> Id) -> Id {
        let mut new = BTreeMap::new();
        for id in self.parts(root) {
            let rebuilt = match self[id].clone() {
                Node::Number(_) | Node::Pi | Node::Symbol(_) | Node::Retry => id,
                Node::Draw(draw, serial, parameters) => {
                    self.intern(Node::Draw(draw, serial, parameters.iter().map(|id| new[id]).collect()))
                }
                Node::Loop(serial, body) => self.repeat(serial, new[&body]),
                Node::Sum(constant, terms) => self.sum(constant, terms.iter().map(|(id, by)| (new[id], *by))),
                Node::Product(factors) => self.product(factors.iter().map(|(id, power)| (new[id], *power))),
                Node::Call(primitive, arguments) => {
                    self.call(primitive, &arguments.iter().map(|id| new[id]).collect::<Vec<_>>())
                }
                Node::Select(comparison, operands) => self.select(comparison, operands.map(|id| new[&id])),
            };
            new.insert(id, change(self, rebuilt));
        }
        new[&root]
    }

    /// `root` with `replacement`, which must be free of `symbol`, in the place of `symbol`.
    pub fn substitute(&mut self, root: Id, symbol: Symbol, replacement: Id) -> Id {
        self.rebuild(root, |graph, id| if graph[id] == Node::Symbol(symbol) { replacement } else { id })
    }
}

impl Comparison {
    pub fn holds(self, left: f64, right: f64) -> bool {
        match self {
            Self::Below => left < right,
            Self::AtMost => left <= right,
            Self::Equals => left == right,
        }
    }
}
