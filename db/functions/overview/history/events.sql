create or replace view kj.events as
select c.label as context, c.uid as context_id, e.version, e.change as subject, e.detail, e.created_at
from kernel.event e
join kernel.context c on c.id = e.context_id;

comment on view kj.events is 'Every version that changed no block: what befell a context, its turns and its asks.';
