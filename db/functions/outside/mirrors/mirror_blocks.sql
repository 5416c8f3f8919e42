create or replace function kj.mirror_blocks(context text, blocks jsonb, event text)
returns integer
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_import(context);
  added integer := 0;
  given kj.incoming_block;
begin
  for given in select * from jsonb_populate_recordset(null::kj.incoming_block, blocks) loop
    if given.kind not in ('tool_call', 'tool_result') then
      given.key := kernel.mirrored_key(target, given, event);
      given.detail := coalesce(given.detail, '{}') || jsonb_build_object('mirrored', event);
    end if;
    added := added + kj.import_blocks(context, jsonb_build_array(given));
  end loop;
  return added;
end $$;

comment on function kj.mirror_blocks is
  'As kj.import_blocks, for a hook, which cannot know how often a text was said before: the kernel numbers its key. '
  'Sending one `event` twice adds nothing.';
