create or replace view kj.characters as
select c.uid as id, c.name, c.kind, c.id = s.default_reviewer_id as is_default_reviewer, c.created_at, c.retired_at
from kernel.character c, kernel.setting s;

comment on view kj.characters is 'Everyone who acts, person or model.';
