create or replace function kj.last_restore(context text)
returns jsonb
language plpgsql stable security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
  taken kernel.checkpoint := (
    select k from kernel.checkpoint k
    where (k.context_id = target or k.other_context_id = target) and k.cause in ('undo', 'rewind')
      and k.closed_at is not null and not k.is_taken_back
    order by k.id desc limit 1
  );
begin
  if taken.id is null or taken.is_expired then
    raise '% has no undo or rewind to take back', (kj.context(context)).label
      using errcode = 'KJR07', hint = 'name the context that was rewound, or the fork that the rewind made';
  end if;
  return jsonb_build_object(
    'id', taken.id, 'context', (select c.uid from kernel.context c where c.id = taken.context_id),
    'changes', (
      select coalesce(jsonb_agg(kernel.describe_change(f) order by f.id), '[]')
      from kernel.path_changes f where f.checkpoint_id = taken.id
    )
  );
end $$;

comment on function kj.last_restore is
  'The latest undo or rewind that a context took part in and that still stands, with the changes that it made.';
