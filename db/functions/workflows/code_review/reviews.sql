create or replace view kj.reviews as
select c.uid as context_id, c.label as context, b.title, b.base, b.head, b.diff_hash, b.turns, c.created_at
from kernel.brief b
join kernel.context c on c.id = b.context_id;

comment on view kj.reviews is 'Each review of a diff, with the turns whose replies hold its notes.';
