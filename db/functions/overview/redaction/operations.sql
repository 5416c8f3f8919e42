create or replace view kj.operations as
select o.id, o.kind, c.name as character, o.created_at, o.reason, o.detail
from kernel.operation o join kernel.character c on c.id = o.character_id;

comment on view kj.operations is 'Every redaction, deletion and restore: who, when, why, and what it touched.';
