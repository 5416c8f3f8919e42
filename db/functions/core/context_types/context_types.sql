create or replace view kj.context_types as
select t.name, c.name as performer
from kernel.context_type t
join kernel.character c on c.id = t.performer_id;

comment on view kj.context_types is
  'The kinds of context, each with the model character that performs in it by default.';
