create or replace function kj.start_review(
  label text, title text, diff_hash text, base text default null, head text default null, prompts text[] default '{}',
  model text default null
)
returns uuid
language plpgsql security definer set search_path = ''
as $$
declare
  stored text := (kernel.find_object(diff_hash)).hash;
  made uuid := kj.create_context(label, 'critic', model);
  target bigint := kernel.lock_context(made::text);
  part uuid := made;
  turns bigint[] := '{}';
begin
  -- Naming the hash keeps the diff from being collected.
  perform kernel.add_block(
    target, kernel.actor(), 'system', 'notification', format(e'A review of %s\nThe diff is /v/cas/%s', title, stored),
    detail => jsonb_build_object('review', made), content_type => 'text/vnd.kaijutsu.review'
  );
  for n in 1..cardinality(prompts) loop
    if n > 1 then
      part := kj.create_context(format('%s-part-%s', label, n), 'critic', model);
      update kernel.context set parent_id = target where uid = part;
    end if;
    turns := turns || kj.drive(part::text, prompts[n]);
  end loop;
  insert into kernel.brief values (target, title, base, head, stored, turns);
  return made;
end $$;

comment on function kj.start_review is
  'Make a critic''s context for a stored diff, and start a turn for each prompt. Each but the first is in a child.';
