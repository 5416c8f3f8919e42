create or replace function kernel.describe_review(target bigint, calls kernel.revision[])
returns jsonb
language plpgsql stable
as $$
declare
  readers constant text[] := '{read, glob, grep, shell, fetch, web_search}';
  first kernel.revision := calls[1];
  next kernel.revision;
  later jsonb := '[]';
begin
  if first.detail ->> 'tool' = any (readers || '{write, edit}') then
    foreach next in array calls[2:16] loop
      exit when next.detail ->> 'tool' <> all (readers)
        or exists (select from kernel.ask a where a.call_block_id = next.block_id);
      later := later || jsonb_build_object(
        'block', next.block_id, 'tool', next.detail -> 'tool', 'input', kernel.content(next)
      );
    end loop;
  end if;
  return jsonb_build_object(
    'step', 'review', 'block', first.block_id, 'tool', first.detail -> 'tool', 'input', kernel.content(first),
    'cwd', c.cwd, 'sandbox', c.sandbox, 'shell_folder', c.shell_folder, 'folders', kernel.folders(target),
    'later', later
  ) from kernel.context c where c.id = target;
end $$;

comment on function kernel.describe_review is
  'The step that plans the first of a reply''s unsettled calls, with those after it that may turn out to be reads.';
