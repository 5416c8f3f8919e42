create or replace function kj.set_guides(
  context text, topics text[], instructions text[], survey text default null, problems text[] default '{}'
)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  given record;
begin
  for given in
    select g.topic, g.content, earlier.block_id, earlier.excluded, earlier.detail, earlier.said
    from unnest(topics, instructions) with ordinality g (topic, content, n)
    left join (
      select distinct on (r.detail ->> 'topic') r.block_id, r.excluded, r.detail, kernel.content(r) as said
      from kernel.revisions(target) r where r.detail ->> 'topic' = any (topics)
      order by r.detail ->> 'topic', r.block_id desc
    ) earlier on earlier.detail ->> 'topic' = g.topic
    order by g.n
  loop
    if coalesce(given.content, '') = '' then
      -- What a person wrote on the same topic stays. The last two are how an rc script used to give a guide.
      perform kernel.revise_block(
        target, given.block_id, kernel.actor(), new_excluded => true, more_detail => '{"guide": "gone"}'
      )
      where not given.excluded
        and (given.detail ? 'guide' or given.topic = 'guide-text' or given.said ~ '^The project''s \w+\.md says:');
    elsif given.block_id is null then
      perform kernel.add_block(
        target, kernel.actor(), 'system', 'instruction', given.content, content_type => 'text/markdown',
        detail => jsonb_build_object('topic', kernel.require_name('topic', given.topic), 'guide', 'given')
      );
    elsif given.said <> given.content or given.detail ->> 'guide' is distinct from 'given' then
      -- An exclusion is undone only if it was made because the files had gone.
      perform kernel.revise_block(
        target, given.block_id, kernel.actor(), given.content, more_detail => '{"guide": "given"}',
        new_excluded => given.excluded and not given.detail @> '{"guide": "gone"}'
      );
    end if;
  end loop;
  perform kj.post_fact(context, 'survey', survey) where survey is not null;
  perform kernel.tell_of_guides(target, problems);
end $$;

comment on function kj.set_guides is
  'Bring the instructions on some topics up to date at once, withdrawing those that are empty. The `survey` is given '
  'as a fact, and people are told of the `problems`. What has not changed is left alone, and so is the cached prefix.';
