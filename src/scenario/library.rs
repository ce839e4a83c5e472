//! The files that have been read, and which of them run together.

use serde::{Deserialize, Serialize};

use super::Local;
use crate::gguf::{Header, file_name};
use crate::hub::RepositoryFile;
use crate::model::{Model, ModelError, Projector};

/// llama.cpp's `SPEC_VOCAB_MAX_SIZE_DIFFERENCE`.
const MAX_VOCABULARY_DIFFERENCE: u64 = 128;
/// A draft is only of use when it is several times smaller than its model.
const LEAST_DRAFT_RATIO: u64 = 4;

/// An importance matrix is a GGUF file too. It is made for quantizing, and lies beside the models.
pub fn is_importance_matrix(header: &Header) -> bool {
    header.metadata.text("general.type") == Some("imatrix")
}

/// A model with its shards merged, or a projector.
#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// Below the folder of models, or within the repository.
    pub path: String,
    pub header: Header,
    pub origin: Option<RepositoryFile>,
}

#[derive(Clone, Debug)]
enum Content {
    Model(Box<Model>),
    Projector(Projector),
}

/// A file that llama.cpp can load.
#[derive(Clone, Debug)]
pub struct Item {
    content: Content,
    pub origin: Option<RepositoryFile>,
}

impl Item {
    pub fn new(
        File {
            path,
            header,
            origin,
        }: File,
    ) -> Result<Self, String> {
        let content = if Projector::is_one(&header) {
            Projector::new(&path, header).map(Content::Projector)
        } else {
            Model::new(&path, header).map(|model| Content::Model(Box::new(model)))
        };
        Ok(Self {
            content: content.map_err(|error| format!("{path}: {error}"))?,
            origin,
        })
    }

    pub fn model(&self) -> Option<&Model> {
        match &self.content {
            Content::Model(model) => Some(model),
            Content::Projector(_) => None,
        }
    }

    pub fn projector(&self) -> Option<&Projector> {
        match &self.content {
            Content::Model(_) => None,
            Content::Projector(projector) => Some(projector),
        }
    }

    pub fn path(&self) -> &str {
        match &self.content {
            Content::Model(model) => &model.path,
            Content::Projector(projector) => &projector.path,
        }
    }

    pub fn header(&self) -> &Header {
        match &self.content {
            Content::Model(model) => &model.header,
            Content::Projector(projector) => &projector.header,
        }
    }
}

/// Which of the library's files run together, by their places in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Selection {
    /// `None` until the user or the comparison has picked one; the first model stands in.
    pub model: Option<usize>,
    pub projector: Option<usize>,
    pub draft: Option<usize>,
    /// The files are the page's own examples.
    pub is_example: bool,
}

/// A model with its companions, and where their files are if they are still to be downloaded.
#[derive(Clone, Debug)]
pub struct Subject {
    pub model: Model,
    pub origin: Option<RepositoryFile>,
    pub projector_origin: Option<RepositoryFile>,
    pub draft_origin: Option<RepositoryFile>,
}

/// How the user gave the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Intent {
    /// Dropped or picked one by one, so a projector or a draft among them is wanted.
    Files,
    /// A folder or a repository, to choose from.
    Collection,
    Example,
    /// A model of the shelf, with its projector if that is wanted.
    Suggestion,
    /// For the model that is there.
    Companion,
}

/// What became of new files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arrival {
    pub selection: Selection,
    /// The files took the place of all that were there.
    pub is_replacement: bool,
    /// A small model that could be meant as a draft or as the next model, which only the user knows.
    pub possible_draft: Option<usize>,
    pub problems: Vec<String>,
}

fn can_draft_for(draft: &Model, model: &Model) -> bool {
    draft.vocabulary.abs_diff(model.vocabulary) <= MAX_VOCABULARY_DIFFERENCE
        && draft.summary().parameters <= model.summary().parameters / LEAST_DRAFT_RATIO
}

/// Whether two files are quantizations of one model, as far as their shapes tell.
fn is_same_model(a: &Model, b: &Model) -> bool {
    a.architecture_name == b.architecture_name
        && a.embedding_length == b.embedding_length
        && a.trunk_layers() == b.trunk_layers()
}

fn folder_of(path: &str) -> &str {
    &path[..path.len() - file_name(path).len()]
}

#[derive(Clone, Debug, Default)]
pub struct Library {
    pub items: Vec<Item>,
}

impl Library {
    pub fn models(&self) -> impl Iterator<Item = (usize, &Model)> {
        self.items
            .iter()
            .enumerate()
            .filter_map(|(index, item)| Some((index, item.model()?)))
    }

    /// Without the MTP heads, which come with a repository's models and do not run alone.
    fn whole_models(&self) -> impl Iterator<Item = usize> {
        self.models()
            .filter(|(_, model)| !model.is_mtp_head())
            .map(|(index, _)| index)
    }

    /// The models to choose from: all but the draft.
    pub fn candidates(&self, selection: Selection) -> Vec<usize> {
        self.whole_models()
            .filter(|index| selection.draft != Some(*index))
            .collect()
    }

    fn model(&self, index: Option<usize>) -> Option<&Model> {
        self.items.get(index?)?.model()
    }

    fn projector(&self, index: Option<usize>) -> Option<&Projector> {
        self.items.get(index?)?.projector()
    }

    /// The place of the model that is shown.
    pub fn chosen(&self, selection: Selection) -> Option<usize> {
        let selected = selection
            .model
            .filter(|index| self.model(Some(*index)).is_some());
        selected
            .or_else(|| self.whole_models().next())
            .or_else(|| self.models().next().map(|(index, _)| index))
    }

    /// The selection with another model, and only those companions that suit it.
    pub fn with_model(&self, selection: Selection, index: usize) -> Selection {
        let mut changed = Selection {
            model: Some(index),
            ..selection
        };
        if let Some(model) = self
            .model(Some(index))
            .filter(|_| self.chosen(selection) != Some(index))
        {
            let was_same = self
                .model(self.chosen(selection))
                .is_some_and(|before| is_same_model(before, model));
            if !was_same {
                changed.projector = selection.projector.and_then(|_| self.own_projector(model));
            }
            if !self
                .model(selection.draft)
                .is_some_and(|draft| can_draft_for(draft, model))
            {
                changed.draft = None;
            }
        }
        changed
    }

    /// The projector in a model's folder. Its width alone does not tell whose it is, so the folder must hold no other model.
    fn own_projector(&self, model: &Model) -> Option<usize> {
        let is_beside = |path: &str| folder_of(path) == folder_of(&model.path);
        if self
            .models()
            .any(|(_, other)| is_beside(&other.path) && !is_same_model(other, model))
        {
            return None;
        }
        let is_own = |projector: &Projector| is_beside(&projector.path) && projector.suits(model);
        self.items
            .iter()
            .position(|item| item.projector().is_some_and(is_own))
    }

    /// What a link carries of a repository: only the selected files, as the others can be read again. `None` if
    /// some file cannot.
    pub fn for_link(&self, selection: Selection) -> Option<(Self, Selection)> {
        if self.items.iter().any(|item| item.origin.is_none()) {
            return None;
        }
        let mut items = Vec::new();
        let mut carry = |index: Option<usize>| {
            items.push(self.items.get(index?)?.clone());
            Some(items.len() - 1)
        };
        let carried = Selection {
            model: carry(self.chosen(selection)),
            projector: carry(selection.projector),
            draft: carry(selection.draft),
            ..selection
        };
        Some((Self { items }, carried))
    }

    /// The repository and revision of a lone model, as `hub::Source` reads them.
    pub fn rest_of_repository(&self) -> Option<String> {
        let [index] = self.whole_models().collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(self.items[index].origin.as_ref()?.repository_at_revision())
    }

    /// The selected files, at their paths on the user's disk.
    pub fn subject(&self, selection: Selection, local: &Local) -> Option<Subject> {
        let chosen = self.chosen(selection);
        let draft = selection.draft.filter(|_| selection.draft != chosen);
        let on_disk = |model: &Model| {
            let mut model = model.clone();
            model.path = local.path_of(&model.path);
            model
        };
        let origin = |index: Option<usize>| self.items.get(index?)?.origin.clone();
        let mut model = on_disk(self.model(chosen)?);
        model.draft = self.model(draft).map(on_disk).map(Box::new);
        model.projector = self.projector(selection.projector).cloned();
        if let Some(projector) = &mut model.projector {
            projector.path = local.path_of(&projector.path);
        }
        Some(Subject {
            model,
            origin: origin(chosen),
            projector_origin: origin(selection.projector),
            draft_origin: origin(draft),
        })
    }

    /// Gives new files their roles. Models take the place of the old files, unless they can serve the present model.
    pub fn receive(&mut self, items: Vec<Item>, intent: Intent, selection: Selection) -> Arrival {
        let present = self.model(self.chosen(selection));
        let models: Vec<&Model> = items.iter().filter_map(Item::model).collect();
        let could_be_draft = match (&models[..], present) {
            ([small], Some(present)) => {
                intent == Intent::Files
                    && items.len() == 1
                    && !selection.is_example
                    && can_draft_for(small, present)
            }
            _ => false,
        };
        if could_be_draft {
            let model = self.chosen(selection);
            let possible_draft = items.into_iter().map(|item| self.keep(item)).next();
            Arrival {
                selection: Selection { model, ..selection },
                possible_draft,
                ..Arrival::default()
            }
        } else if models.is_empty() || (intent == Intent::Companion && present.is_some()) {
            self.add_companions(items, selection)
        } else {
            self.items = items;
            Arrival {
                selection: self.first_selection(intent),
                is_replacement: true,
                ..Arrival::default()
            }
        }
    }

    /// A file that is read again, as when its download has ended, takes the place of its earlier self.
    fn keep(&mut self, item: Item) -> usize {
        let earlier = self
            .items
            .iter()
            .position(|other| other.path() == item.path() && other.origin == item.origin);
        match earlier {
            Some(index) => self.items[index] = item,
            None => self.items.push(item),
        }
        earlier.unwrap_or(self.items.len() - 1)
    }

    fn add_companions(&mut self, items: Vec<Item>, selection: Selection) -> Arrival {
        let mut arrival = Arrival {
            selection,
            ..Arrival::default()
        };
        for item in items {
            let chosen = self.chosen(selection);
            match (item.projector(), self.model(chosen)) {
                (Some(_), None) => {
                    arrival
                        .problems
                        .push(format!("{}: {}", item.path(), ModelError::Projector))
                }
                (Some(projector), Some(model)) if !projector.suits(model) => {
                    let problem = format!(
                        "{}: this projector is made for another model than {}.",
                        item.path(),
                        model.stem()
                    );
                    arrival.problems.push(problem);
                }
                (Some(_), _) => arrival.selection.projector = Some(self.keep(item)),
                (None, Some(model)) if model.path == item.path() => {
                    arrival
                        .problems
                        .push(format!("{}: a model cannot be its own draft.", item.path()));
                }
                (None, _) => {
                    arrival.selection.model = chosen;
                    arrival.selection.draft = Some(self.keep(item));
                }
            }
        }
        arrival
    }

    fn first_selection(&self, intent: Intent) -> Selection {
        let mut selection = Selection {
            is_example: intent == Intent::Example,
            ..Selection::default()
        };
        if intent == Intent::Collection {
            return selection;
        }
        let mut models: Vec<(usize, &Model)> = self.models().collect();
        models.sort_by_key(|(_, model)| model.summary().parameters);
        let model = match models[..] {
            [(_, model)] => model,
            [(draft, small), (index, model)] if can_draft_for(small, model) => {
                (selection.model, selection.draft) = (Some(index), Some(draft));
                model
            }
            _ => return selection,
        };
        selection.projector = self
            .items
            .iter()
            .position(|item| item.projector().is_some_and(|it| it.suits(model)));
        selection
    }
}
