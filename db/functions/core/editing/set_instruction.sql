create or replace function kj.set_instruction(context text, topic text, content text)
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  earlier bigint := (select max(r.block_id) from kernel.revisions(target) r where r.detail ->> 'topic' = topic);
begin
  if earlier is not null then
    return (kj.edit_block(context, earlier, content)).id;
  end if;
  return kernel.add_block(
    target, kernel.actor(), 'system', 'instruction', content, content_type => 'text/markdown',
    detail => jsonb_build_object('topic', kernel.require_name('topic', topic))
  );
end $$;

comment on function kj.set_instruction is 'Add an instruction block, or bring the one on this topic up to date.';
