create or replace view kj.trusted_folders as
select t.folder, case when t.is_trusted then 'trusted' else 'declined' end as answer, c.name as answered_by,
  t.created_at as answered_at
from (select distinct on (folder) * from kernel.trust order by folder, id desc) t
join kernel.character c on c.id = t.character_id
where t.is_trusted is not null;

comment on view kj.trusted_folders is
  'Each folder for which someone has said whether new contexts are sandboxed. The `answer` is trusted or declined.';
