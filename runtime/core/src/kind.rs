//! Node types, and the registry that lists them.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use crate::coalesce::CoalesceType;
use crate::data_type::DataType;
use crate::diagnostic::Problem;
use crate::emit::{Context, Load};
use crate::family::{Family, FamilyKind};
use crate::options::{CreateAs, Field, Form, OptionValue, Options};
use crate::sql::Sql;
use crate::system_column::SystemColumn;

/// A node type, as the options of one node. Derive it: see [`macro@crate::NodeType`].
pub trait NodeType: Options {
    /// Returns the metadata that all nodes of the type share.
    fn info() -> TypeInfo
    where
        Self: Sized;

    /// Returns the query of a node that is a view.
    fn view(&self, context: &Context<'_>) -> Sql {
        context.build_view_query()
    }

    /// Adds the stages that load a node that is a table.
    fn load(&self, _load: &mut Load<'_>) {}
}

/// The metadata that all nodes of a type share.
#[derive(Clone, Debug, Default)]
pub struct TypeInfo {
    /// The value of `type:` in a node's file.
    pub name: String,
    /// The type's name in forms and manuals.
    pub title: String,
    /// The type's name in stages such as `Create Fact Table`.
    pub noun: String,
    /// The version of its crate. Empty for a template type.
    pub version: String,
    /// The type's doc comment.
    pub description: String,
    /// The kinds of object that it can be, the default first.
    pub create_as: Vec<CreateAs>,
    /// The type's nodes only declare tables that exist already.
    pub is_source: bool,
    /// The type's templates generate all its SQL, so a node's columns and sources need not form a query.
    pub is_template: bool,
    /// The Coalesce types that this type replaces.
    pub coalesce: Vec<CoalesceType>,
}

/// A registered node type. Cloning it is cheap.
#[derive(Clone)]
pub struct Kind(Arc<Registered>);

struct Registered {
    info: TypeInfo,
    form: Form,
    defaults: Box<dyn Fn() -> Box<dyn NodeType> + Send + Sync>,
}

impl Kind {
    /// Returns the kind of a derived type.
    pub fn of<T: NodeType + Default>() -> Self {
        let mut form = Form::default();
        T::describe(&mut form);
        Self::new(T::info(), form, || Box::new(T::default()))
    }

    /// Creates a kind at run time. `defaults` returns the options of a node with an empty `config`.
    pub fn new(
        info: TypeInfo,
        mut form: Form,
        defaults: impl Fn() -> Box<dyn NodeType> + Send + Sync + 'static,
    ) -> Self {
        form.complete(defaults().as_mut(), &info.create_as);
        Self(Arc::new(Registered { info, form, defaults: Box::new(defaults) }))
    }

    /// Returns the metadata that all nodes of the type share.
    pub fn info(&self) -> &TypeInfo {
        &self.0.info
    }

    /// Returns the value of `type:` that selects this type.
    pub fn name(&self) -> &str {
        &self.0.info.name
    }

    /// Returns the type's options, in order.
    pub fn fields(&self) -> &[Field] {
        &self.0.form.fields
    }

    /// Returns the option `name`, compared case-insensitively.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.name.eq_ignore_ascii_case(name))
    }

    /// Returns the columns that it adds to each node.
    pub fn system_columns(&self) -> &[SystemColumn] {
        &self.0.form.system_columns
    }

    /// Returns the options of a node with an empty `config`.
    pub fn create_default(&self) -> Box<dyn NodeType> {
        (self.0.defaults)()
    }

    /// Checks for conflicts that a derive cannot detect, because it does not see flattened groups.
    fn validate(&self) -> Result<(), Problem> {
        if let Some(name) = find_duplicate(self.fields().iter().map(|field| field.name)) {
            return Err(Problem::new(format!("the type has two options `{name}`")).help("rename one"));
        }
        if let Some(role) = find_duplicate(self.system_columns().iter().map(|column| column.role)) {
            return Err(Problem::new(format!("two system columns have the role `{role}`")).help("change one"));
        }
        let offered: Vec<_> = self.info().create_as.iter().map(OptionValue::to_json).collect();
        if let Some(field) = self.field("create_as").filter(|field| !offered.contains(&field.default)) {
            let problem = Problem::new(format!("the type is never created as {}, which is the default", field.default));
            return Err(problem.help("write `#[option(flatten, default(create_as = ...))]`"));
        }
        self.system_columns().iter().try_for_each(|column| column.sql_type.parse::<DataType>().map(drop))
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The node types that a program knows.
///
/// ```
/// # use nodetype::{NodeType, Registry};
/// /// Does nothing.
/// #[derive(NodeType)]
/// #[node(name = "idle-table")]
/// struct Idle {}
///
/// let registry = Registry::default().with::<Idle>();
/// assert_eq!(registry.find("Idle Table").unwrap().info().title, "Idle Table");
/// assert_eq!(registry.find("idel-table").unwrap_err().help.unwrap(), "did you mean `idle-table`?");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Registry {
    kinds: Vec<Kind>,
    families: Vec<FamilyKind>,
}

impl Registry {
    /// Adds a type.
    #[must_use]
    pub fn with<T: NodeType + Default>(mut self) -> Self {
        self.kinds.push(Kind::of::<T>());
        self
    }

    /// Adds the settings and macros that a family of types shares.
    #[must_use]
    pub fn with_family<F: Family>(mut self) -> Self {
        self.families.push(FamilyKind::of::<F>());
        self
    }

    /// Returns the families, in the order of their registration.
    pub fn families(&self) -> &[FamilyKind] {
        &self.families
    }

    /// Adds a type that was created at run time.
    #[must_use]
    pub fn with_kind(mut self, kind: Kind) -> Self {
        self.kinds.push(kind);
        self
    }

    /// Returns the types, in the order of their registration.
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    /// Returns the type `name`, compared case-insensitively and with `_` or a space matching `-`.
    pub fn find(&self, name: &str) -> Result<&Kind, Problem> {
        let requested = name.trim().replace(['_', ' '], "-");
        self.kinds.iter().find(|kind| kind.name().eq_ignore_ascii_case(&requested)).ok_or_else(|| {
            let names = self.kinds.iter().map(Kind::name);
            Problem::new(format!("unknown node type `{name}`")).with_suggestion(
                &requested,
                names,
                "`nodetype types` lists them",
            )
        })
    }

    /// Returns the type whose nodes only declare tables.
    pub fn find_source_kind(&self) -> Option<&Kind> {
        self.kinds.iter().find(|kind| kind.info().is_source)
    }

    /// Rejects duplicate type or family names, and the errors in a type that its derive cannot detect.
    ///
    /// ```
    /// # use nodetype::{NodeType, Registry};
    /// /// Does nothing.
    /// #[derive(NodeType)]
    /// #[node(name = "idle")]
    /// struct Idle {}
    ///
    /// let error = Registry::default().with::<Idle>().with::<Idle>().validate().unwrap_err();
    /// assert_eq!(error.message, "two node types are registered as `idle`");
    /// ```
    pub fn validate(&self) -> Result<(), Problem> {
        if let Some(name) = find_duplicate(self.kinds.iter().map(Kind::name)) {
            let problem = Problem::new(format!("two node types are registered as `{name}`"));
            return Err(problem.help("give one of them another `#[node(name = \"...\")]`"));
        }
        if let Some(name) = find_duplicate(self.families.iter().map(|family| family.field.name)) {
            return Err(Problem::new(format!("two families are registered as `{name}`")).help("register it once"));
        }
        self.kinds.iter().try_for_each(|kind| {
            kind.validate().map_err(|problem| problem.with_context(format_args!("the node type `{}`", kind.name())))
        })
    }
}

fn find_duplicate<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen = HashSet::new();
    names.into_iter().find(|name| !seen.insert(name.to_ascii_lowercase()))
}
