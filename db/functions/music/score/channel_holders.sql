create or replace view kernel.channel_holders as
select c.track_id, c.channel from kernel.chair c where c.detached_at is null
union all
select p.track_id, p.channel from kernel.part_channel p join kernel.track t on t.id = p.track_id where t.state <> 'deleted';

comment on view kernel.channel_holders is 'A row for each musician and each person''s part that has a MIDI channel.';
